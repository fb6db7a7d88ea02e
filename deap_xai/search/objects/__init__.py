"""The default Atari search: joystick graphs that add up weighted facts about things."""
