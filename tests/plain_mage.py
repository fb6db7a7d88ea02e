"""The graph functions as plain definitions on scikit-image, SciPy and NumPy, with no caches.

They share no code with deap_xai. Tests use them as the oracle, and benchmarks as the baseline.
"""

import heapq
import math
from fractions import Fraction

import numpy as np
from scipy import ndimage
from skimage import filters, measure, morphology


def levels(x):
    return np.rint(255 * np.clip(np.nan_to_num(x), 0, 1)).astype(np.uint8)


def mask(condition):
    return condition.astype(np.uint8) * 255


def whole(value, low, high):
    """Raises ValueError for NaN, which makes the image white."""
    return round(float(np.clip(value, low, high)))


def footprint(size):
    if size is None:
        return np.ones((3, 3), bool)
    return morphology.diamond((whole(size, 3, 13) | 1) // 2)


def erode(image, size=None):
    return morphology.erosion(image, footprint(size), mode="ignore")


def dilate(image, size=None):
    return morphology.dilation(image, footprint(size), mode="ignore")


def opening(image, size=None):
    return dilate(erode(image, size), size)


def closing(image, size=None):
    return erode(dilate(image, size), size)


def mode(border):
    return "wrap" if border < 0 else "mirror" if border > 0 else "nearest"


def slope(image, axis, border):
    return -ndimage.sobel(image.astype(float), axis, mode=mode(border)) / 8


def rounded(values):
    return np.clip(np.rint(values), 0, 255).astype(np.uint8)


def blur(image, border=0, strength=-1):
    sigma = 1 if strength < 0 else 2 if strength == 0 else 3
    return levels(filters.gaussian(image / 255, sigma, mode=mode(border), truncate=2))


def threshold(image, percent=50):
    if isinstance(percent, np.ndarray):
        return mask(image.astype(int) * percent.size > percent.sum(dtype=int))
    return mask(image.astype(int) * 100 > whole(percent, 0, 100) * 255)


def threshold_local(image, window=None, percent=15):
    if window is None:
        window = round(sum(image.shape) / 16)
    else:
        window = 9 if window < 9 else whole(window, 0, min(image.shape))
    side = np.ones(window // 2 * 2 + 1, int)

    def sums(values):
        down = ndimage.correlate1d(values.astype(int), side, 0, mode="constant")
        return ndimage.correlate1d(down, side, 1, mode="constant")

    areas = sums(np.ones_like(image))
    return mask(image * areas * 100 > sums(image) * (100 - whole(percent, 0, 100)))


def band(axis, keep, relative):
    def masked(image, a, b):
        count = image.shape[axis]
        b = whole(b * count if relative else b, 0, count)
        a = whole(a * count if relative else a, 0, b)
        line = np.indices(image.shape)[axis] + 1
        kept = (a <= line) & (line <= b) if keep else ~((a < line) & (line < b))
        return image if a == b else image * kept

    return masked


def labelled(labels):
    return np.where(labels.max() > 255, 255, labels).astype(np.uint8)


def scan_regions(image, tolerance=0.1):
    limit = 255 * (0.1 if math.isnan(tolerance) else max(tolerance, 1e-12))
    labels, greys = np.zeros(image.shape, int), image.tolist()
    totals, areas, ranks = [0], [0], [0]
    for column in range(image.shape[1]):
        for row in range(image.shape[0]):
            grey = greys[row][column]
            before = [row and labels[row - 1, column], column and labels[row, column - 1]]
            near = [r for r in before if r and abs(totals[r] - grey * areas[r]) < limit * areas[r]]
            if not near:
                near = [len(totals)]
                totals, areas, ranks = [*totals, 0], [*areas, 0], [*ranks, 0]
            own, *others = sorted(dict.fromkeys(near), key=lambda region: -ranks[region])
            for other in others:
                labels[labels == other] = own
                ranks[own] = max(ranks[own], ranks[other] + 1)
                totals[own] += totals[other]
                areas[own] += areas[other]
            labels[row, column] = own
            totals[own] += grey
            areas[own] += 1
    return labelled(labels)


def watershed(image, grey, level):
    things = ~(np.clip(grey, 0, 1) > image.T / 255)
    depth = np.full(things.shape, 1e308) if things.all() else ndimage.distance_transform_edt(things)
    cores = (1 - depth < level) | (things.all() and not math.isnan(level))
    labels = measure.label(cores, connectivity=1)
    queue = [(-depth[i, j], age, i, j) for age, (i, j) in enumerate(np.argwhere(cores).tolist())]
    heapq.heapify(queue)
    age, dry = len(queue), set(map(tuple, np.argwhere(things & ~cores).tolist()))
    while queue and dry:
        _, _, i, j = heapq.heappop(queue)
        for place in ((i + a, j + b) for a in (-1, 0, 1) for b in (-1, 0, 1)):
            if place in dry:
                dry.remove(place)
                labels[place] = labels[i, j]
                heapq.heappush(queue, (-depth[place], age := age + 1, *place))
    return labelled((labels * things).T)


def position(image, value):
    column, row = np.argwhere(value == image.T)[0]
    return int(row) + 1, int(column) + 1


def brightest(image):
    return position(image, image.max())


def in_window(whole_image):
    def found(image, a, b):
        top, left = np.nan_to_num(np.floor(np.clip([a, b], 0, 1) * image.shape)).astype(int)
        if not top or not left:
            return 0, 0
        row, column = brightest(image[top - 1 :, left - 1 :])
        return (int(row + top - 1), int(column + left - 1)) if whole_image else (row, column)

    return found


def centre_of_mass(image):
    if not image.any():
        return 0, 0
    moments = ((np.indices(image.shape) + 1) * image).sum(axis=(1, 2))
    return tuple(int(Fraction(int(moment), int(image.sum()))) for moment in moments)


def power(a, b):
    if a < 0 and math.isfinite(a) and math.isfinite(b) and b % 1:
        return 0
    return 1000 if a == 0 and b < 0 else math.pow(a, b) if b == 0.5 else np.float64(a) ** b


FUNCTIONS = {
    "same_image": lambda i: i,
    "white": lambda i: np.full_like(i, 255),
    "black": np.zeros_like,
    "invert": lambda i: levels(1 - i / 255),
    "add_images": lambda i, j: levels(i / 255 + j / 255),
    "subtract_images": lambda i, j: levels(i / 255 - j / 255),
    "multiply_images": lambda i, j: levels(i / 255 * (j / 255)),
    "choose_image": lambda s, i, j: i if s > 0 else j,
    "brighten": lambda i, s: levels(i / 255 + s),
    "darken": lambda i, s: levels(i / 255 - s),
    "amplify": lambda i, s: levels(i / 255 * s),
    "gamma": lambda i, s: np.full_like(i, 255) if s <= 0 else levels((i / 255) ** s),
    "exp_image": lambda i: levels((np.exp(i / 255) - 1) / (math.e - 1)),
    "log_image": lambda i: levels(np.log(1 + (math.e - 1) * i / 255)),
    "erode": erode,
    "dilate": dilate,
    "opening": opening,
    "closing": closing,
    "tophat": lambda i, s=None: i - opening(i, s),
    "bottomhat": lambda i, s=None: closing(i, s) - i,
    "outline": lambda i, s=None: dilate(i, s) - erode(i, s),
    "halo": lambda i, s=None: rounded(1.0 * dilate(i, s) + erode(i, s) - 2.0 * i),
    "sobel_x": lambda i, b=0: rounded(slope(i, 1, b)),
    "sobel_y": lambda i, b=0: rounded(slope(i, 0, b)),
    "sobel": lambda i, b=0: rounded(np.sqrt(slope(i, 0, b) ** 2 + slope(i, 1, b) ** 2)),
    "blur": blur,
    "threshold": threshold,
    "threshold_local": threshold_local,
    "brighter_than": lambda i, s=0.5: mask(i / 255 > np.clip(s, 0, 1) + 1e-12),
    "darker_than": lambda i, s=0.5: mask(i / 255 < np.clip(s, 0, 1) - 1e-12),
    "at_grey": lambda i, s=0.5: mask(i == np.rint(255 * np.clip(s, 0, 1))),
    "near_grey": lambda i, s: mask(abs(i / 255 - np.clip(s, 0, 1)) < 1 / 255 - 1e-12),
    **{
        f"{verb}_{lines}{suffix}": band(axis, verb == "keep", bool(suffix))
        for verb in ("keep", "hide")
        for axis, lines in enumerate(("rows", "columns"))
        for suffix in ("", "_relative")
    },
    "scan_regions": scan_regions,
    "watershed": watershed,
    "brightest": brightest,
    "darkest": lambda i: position(i, i.min()),
    "brightest_beyond": in_window(whole_image=True),
    "brightest_in_corner": in_window(whole_image=False),
    "centre_of_mass": centre_of_mass,
    "direction": lambda p, q: (q[0] - p[0], q[1] - p[1]),
    "distance": math.dist,
    "row_gap": lambda p, q: p[0] - q[0],
    "column_gap": lambda p, q: p[1] - q[1],
    "both_greater": lambda p, q: np.greater(p, q).all(),
    "both_at_least": lambda p, q: np.greater_equal(p, q).all(),
    "both_less": lambda p, q: np.less(p, q).all(),
    "both_at_most": lambda p, q: np.less_equal(p, q).all(),
    "either_greater": lambda p, q: np.greater(p, q).any(),
    "either_less": lambda p, q: np.less(p, q).any(),
    "pixel_count": np.size,
    "longer_side": lambda i: max(i.shape),
    "shorter_side": lambda i: min(i.shape),
    "mean_grey": lambda i: i.mean() / 255,
    "median_grey": lambda i: np.median(i) / 255,
    "min_grey": lambda i: i.min() / 255,
    "max_grey": lambda i: i.max() / 255,
    "grey_spread": lambda i: i.std(ddof=1) / 255 if i.size > 1 else 0,
    "commonest_grey": lambda i: np.bincount(i.ravel()).argmax() / 255,
    "grey_count": lambda i: len(np.unique(i)),
    "black_share": lambda i: (i == 0).mean(),
    "white_share": lambda i: (i == 255).mean(),
    "brightest_row": lambda i: brightest(i)[0],
    "brightest_column": lambda i: brightest(i)[1],
    "brightest_row_relative": lambda i: brightest(i)[0] / i.shape[0],
    "brightest_column_relative": lambda i: brightest(i)[1] / i.shape[1],
    "same": lambda a: a,
    "one": lambda: 1,
    "pi": lambda: np.pi,
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "divide": lambda a, b: 0 if b == 0 else np.divide(a, b),
    "safe_divide": lambda a, b: 0 if b == 0 else np.divide(a, b),
    "modulo": np.fmod,
    "power": power,
    "exp": np.exp,
    "log": lambda a: np.log(np.maximum(a, 1e-10)),
    "log10": lambda a: np.log10(np.maximum(a, 1e-10)),
    "is_greater": np.greater,
    "is_less": np.less,
    "is_equal": np.equal,
    "is_false": lambda a: a <= 0.5,
    "choose": lambda s, a, b: a if s > 0 else b,
}


def call(function, kind, arguments):
    with np.errstate(all="ignore"):
        try:
            value = FUNCTIONS[function](*arguments)
        except ValueError:
            return np.full_like(arguments[0], 255)
    return min(max(float(value), -1000.0), 1000.0) if kind == "scalar" else value


def act(graph, frames):
    """The index of the action that `graph` takes on its cropped frames."""
    values = dict(zip(graph.schema.inputs, frames, strict=True))
    for node in graph.nodes:
        arguments = [values.get(argument, argument) for argument in node.arguments]
        values[node.name] = call(node.function, node.type, arguments)
    return int(np.argmax([values.get(output, output) for output in graph.outputs]))
