"""The one-call jobs that join the other layers."""
