"""MAGE: typed graphs of image, point and scalar functions."""
