"""Tables 2 to 4 of De La Torre et al. (2025), and our `objects`. Importing registers them.

Each function is total: any arguments of the right types give a value, without warnings. Exported
policies hold copies of these very functions.
"""

from deap_xai.mage.functions import (
    filters,
    masks,
    objects,
    pixels,
    points,
    readings,
    scalars,
    segments,
)

__all__ = ["filters", "masks", "objects", "pixels", "points", "readings", "scalars", "segments"]
