import io

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from skimage import data, transform
from sklearn.datasets import load_sample_image

from spectral_lib import image_elements
from tests.cluster.scenes import draw, lighting, overlaps, photograph, scattered


def touching(rng):
    discs = [(130, 100, rng.uniform(12, 22), "disc", 0)]
    while len(discs) < 8:
        x, y, r, *_ = discs[rng.integers(len(discs))]
        radius = rng.uniform(10, 22)
        z = x + 1j * y + 0.97 * (r + radius) * np.exp(1j * rng.uniform(0, 7))
        fits = radius < z.real < 260 - radius and radius < z.imag < 200 - radius
        if fits and all(abs(z - u - 1j * v) > 0.96 * (radius + s) for u, v, s, *_ in discs):
            discs.append((z.real, z.imag, radius, "disc", 0))
    return draw((200, 260), discs)


def crowded(rng):
    places = [(x, y) for x in range(15, 250, 29) for y in range(13, 200, 29)]
    return draw((200, 260), [(x, y, rng.uniform(12, 13.5), "disc", 0) for x, y in places])


def one_large(rng):
    return draw((200, 220), [(110, 100, rng.uniform(80, 98), "disc", 0)])


def greys(background, low, high):
    return lambda rng, count: np.r_[background, rng.uniform(low, high, count)]


def lighter_and_darker(rng, count):
    return np.r_[0.5, 0.5 + rng.choice([-1, 1], count) * rng.uniform(0.2, 0.5, count)]


def equally_bright(rng, count):
    hues = rng.uniform(0, 7, (count, 1)) + np.array([0, 2, 4]) * np.pi / 3
    return np.vstack([[0.5] * 3, 0.5 + 0.25 * np.cos(hues)])


CAMERA = {"uneven": True, "blur": 1, "noise": 0.02}
SCENES = {
    "clean": (scattered, greys(0.1, 0.4, 1), {}),
    "light on dark": (scattered, greys(0.3, 0.6, 1), CAMERA),
    "dark on light": (scattered, greys(0.9, 0, 0.55), CAMERA),
    "lighter and darker": (scattered, lighter_and_darker, CAMERA | {"noise": 0.01}),
    "colour only": (scattered, equally_bright, CAMERA),
    "noisy": (scattered, greys(0.2, 0.6, 1), {"noise": 0.2}),
    "faint and strong": (scattered, greys(0, 0.1, 1), {"noise": 0.01}),
    "out of focus": (lambda rng: scattered(rng, radii=(14, 22)), greys(0, 0.6, 1), {"blur": 3}),
    "touching": (touching, greys(0.1, 0.6, 1), CAMERA),
    "at the border": (lambda rng: scattered(rng, margin=0), greys(0.9, 0, 0.5), CAMERA),
    "crowded": (crowded, greys(0.2, 0.6, 1), CAMERA),
    "one large object": (one_large, greys(0.2, 0.6, 1), CAMERA),
    "tiny image": (lambda rng: scattered(rng, (40, 50), 3, (3, 5)), greys(0.2, 0.6, 1), {}),
}


def assert_finds(truth, image, least_overlap=0.7, **options):
    found = image_elements(image, **options)
    assert len(found) == truth.max()
    scores, match = overlaps(truth, found.label_image)
    assert scores.min() > least_overlap
    return found, match


@pytest.mark.parametrize("seed", range(500, 504))
@pytest.mark.parametrize("name", SCENES)
def test_every_object_of_a_random_scene_is_found(name, seed):
    layout, palette, options = SCENES[name]
    rng = np.random.default_rng(seed)
    truth = layout(rng)
    assert_finds(truth, photograph(rng, truth, palette(rng, truth.max()), **options))


def test_features_have_their_closed_forms():
    outlines = ["disc", "ellipse", "square", "triangle"]
    truth = draw((150, 560), [(70 + 140 * i, 75, 40, name, 0.3) for i, name in enumerate(outlines)])
    colours = np.array([[0, 0, 0], [1, 1, 1], [1, 0, 0], [0, 0, 1], [0.5, 0.5, 0]])
    found, match = assert_finds(truth, colours[truth], 0.98)
    np.testing.assert_allclose(found.positions[match], np.c_[70:560:140, [75] * 4], atol=0.2)
    expected = {
        "size": [80] * 4,
        "brightness": [1, 1 / 3, 1 / 3, 1 / 3],
        "red-green": [0, 1, 0, 0],
        "yellow-blue": [0, 0.5, -1, 0.5],
        "elongation": [0, 1 - 1.35**-2, 0, 0],
        "compactness": [1, 1, 3 / np.pi, 3 * np.sqrt(3) / (2 * np.pi)],
    }
    assert found.feature_names == tuple(expected)
    np.testing.assert_allclose(found.features[match].T, list(expected.values()), 0.01, 0.01)
    assert not found.at_border.any()


def test_the_24_coins_agree_with_their_pixels():
    image = data.coins()
    found = image_elements(image)
    assert not found.at_border.any()
    # Four rows of six coins, each round and 35 to 66 pixels across.
    assert np.bincount((found.positions[:, 1] // 76).astype(int)).tolist() == [6] * 4
    assert found.select("compactness").min() > 0.97
    assert 35 < found.select("size").min() < found.select("size").max() < 66
    for label, (position, features) in enumerate(zip(found.positions, found.features, strict=True)):
        rows, columns = np.nonzero(found.label_image == label + 1)
        short, long = np.sqrt(np.linalg.eigvalsh(np.cov(rows, columns)))
        grey = (image[rows, columns].mean() - image.min()) / np.ptp(image)
        expected = [2 * np.sqrt(len(rows) / np.pi), grey, 1 - short / long]
        np.testing.assert_allclose(features[:3], expected, atol=1e-3)
        np.testing.assert_allclose(position, [columns.mean(), rows.mean()])


ENCODINGS = {
    "float": lambda g: g / 255,
    "float16": lambda g: g.astype(np.float16),
    "12 bits in 16": lambda g: g.astype(np.uint16) * 16,
    "int8": lambda g: (g.astype(int) - 128).astype(np.int8),
    "huge": lambda g: (g - 128.0) * 1e306,
    "small": lambda g: g * 1e-300,
    "offset": lambda g: g + 1e9,
    "list": lambda g: g.tolist(),
    "PIL": Image.fromarray,
    "one channel": lambda g: g[:, :, None],
    "grey and alpha": lambda g: np.dstack([g, np.full_like(g, 255)]),
    "RGB": lambda g: np.dstack([g] * 3),
    "RGBA": lambda g: np.dstack([g, g, g, np.full_like(g, 255)]),
}


@pytest.mark.parametrize("name", ENCODINGS)
def test_the_encoding_does_not_matter(name):
    plain, found = image_elements(data.coins()), image_elements(ENCODINGS[name](data.coins()))
    np.testing.assert_allclose(found.select(*plain.feature_names), plain.features, 1e-3, 1e-3)


def as_jpeg(image):
    file = io.BytesIO()
    Image.fromarray(image).save(file, "JPEG", quality=40)
    return Image.open(file)


def with_transparent_margin(image):
    return np.pad(np.dstack([image, np.full_like(image, 255)]), [(12, 12), (12, 12), (0, 0)])


@pytest.mark.parametrize(
    "change",
    [
        lambda g: 255 - g,
        lambda g: g.T,
        lambda g: g[::-1, ::-1],
        lambda g: np.sqrt(g / 255),
        lambda g: transform.rescale(g, 0.5),
        lambda g: transform.rescale(g, 2.5),
        lambda g: g + np.random.default_rng(0).normal(0, 20, g.shape),
        lambda g: g * lighting(np.random.default_rng(0), g.shape),
        lambda g: g[:, :, None] * [1, 0.8, 0.5],
        as_jpeg,
        with_transparent_margin,
        lambda g: np.pad(g, 25, constant_values=255),
        lambda g: transform.rotate(g, 20, resize=True),
    ],
)
def test_altered_photographs_still_have_24_coins(change):
    assert len(image_elements(change(data.coins()))) == 24


@pytest.mark.parametrize(("name", "count"), [("horse", 1), ("cell", 1), ("checkerboard", 32)])
def test_other_images_of_scikit_image(name, count):
    assert len(image_elements(getattr(data, name)())) == count


def test_the_bright_galaxies_of_the_deep_field_are_objects():
    image = data.hubble_deep_field()[:400, :400]
    bright = ndimage.uniform_filter(image.mean(axis=2), 5) > 150
    assert (image_elements(image).label_image[bright] > 0).mean() > 0.99


@pytest.mark.parametrize("channels", [1, 3])
def test_a_transparent_background_may_hide_any_colours(channels):
    rng = np.random.default_rng(0)
    truth = scattered(rng)
    shades = np.linspace(0, 1, truth.max())
    hidden = rng.uniform(-5, 5, (*truth.shape, channels))
    colours = np.where(truth[:, :, None] > 0, shades[truth - 1, None], hidden)
    found, match = assert_finds(truth, np.dstack([colours, truth > 0]), 0.95)
    np.testing.assert_allclose(found.select("brightness")[match, 0], shades, atol=1e-6)


def test_booleans_either_way_round_and_salt_and_pepper():
    rng = np.random.default_rng(1)
    truth = scattered(rng)
    assert_finds(truth, truth > 0, 0.95)
    assert_finds(truth, truth == 0, 0.95)
    assert_finds(truth, (truth > 0) ^ (rng.random(truth.shape) < 0.05))


def test_a_large_photograph_is_measured_at_full_size():
    small = scattered(np.random.default_rng(2))
    truth = np.kron(small, np.ones((12, 12), dtype=np.uint8))[:-1, :-1].astype(np.uint8)
    image = np.where(truth[:, :, None] > 0, np.uint8([200, 40, 40]), np.uint8([90, 90, 100]))
    found, match = assert_finds(truth[::4, ::4], image[::4, ::4], 0.95, max_pixels=100_000)
    large = image_elements(image)
    assert large.label_image.shape == truth.shape
    np.testing.assert_allclose(
        np.sort(large.select("size")[:, 0]), np.sort(4 * found.select("size")[match, 0]), rtol=0.02
    )


def test_options_borders_and_the_background():
    discs = [(40, 50, 20), (78, 50, 20), (150, 50, 4), (200, 50, 20)]
    truth = draw((100, 200), [(*disc, "disc", 0) for disc in discs])
    image = np.where(truth > 0, 1, np.linspace(0, 0.4, 200))
    given = image.copy()
    found, match = assert_finds(truth, image, 0.85)
    assert found.at_border[match].tolist() == [False, False, False, True]
    np.testing.assert_allclose(found.background, 0.4 * found.positions[:, 0] / 199, atol=0.01)
    assert len(image_elements(image, split=False)) == 3
    assert len(image_elements(image, min_area=100)) == 3
    np.testing.assert_array_equal(image, given)
    with pytest.raises(ValueError, match="names must be among"):
        found.select("colour")


def test_a_ring_is_one_object_and_what_lies_inside_it_is_another():
    radius = np.hypot(*(np.indices((120, 120)) - 60))
    found = image_elements((abs(radius - 40) < 4) | (radius < 10))
    np.testing.assert_allclose(found.positions, 60, atol=0.1)
    assert len(found) == 2


@pytest.mark.parametrize("colours", [[0.5, 1, 0], [[0.5] * 3, [1, 0, 0.5], [0, 1, 0.5]]])
@pytest.mark.parametrize("blur", [0, 1.5])
@pytest.mark.parametrize("turns", [0, 1])
def test_a_light_and_a_dark_object_need_no_neck(colours, blur, turns):
    pair = draw((80, 120), [(42, 40, 20, "square", 0), (77, 40, 20, "square", 0)])
    truth = np.rot90(pair, turns)
    assert_finds(truth, photograph(np.random.default_rng(0), truth, colours, blur=blur), 0.9)


@pytest.mark.parametrize("seed", range(4))
def test_a_soft_shadow_beside_a_light_object_is_left_out(seed):
    rng = np.random.default_rng(seed)
    truth = scattered(rng)
    shadow = ndimage.gaussian_filter(np.roll(truth > 0, (3, 3), (0, 1)) * 0.15, 1.5)
    assert_finds(truth, np.where(truth > 0, 0.9, 0.5 - shadow) + rng.normal(0, 0.01, truth.shape))


@pytest.mark.parametrize("blur", [0, 1.5])
def test_the_pips_of_a_die_belong_to_it(blur):
    truth = draw((120, 240), [(60, 60, 40, "square", 0.2), (180, 60, 40, "square", 0.9)])
    pips = draw(truth.shape, [(x, y, 6, "disc", 0) for x, y in [(45, 50), (75, 70), (180, 60)]])
    image = np.where(pips > 0, 0, np.where(truth > 0, 1, 0.5))
    assert_finds(truth, ndimage.gaussian_filter(image, blur), 0.95)


def on_a_sheet(rng):
    return np.pad(scattered(rng), 30), np.pad(np.ones((200, 260), dtype=bool), 30)


def on_a_plate(rng):
    truth = np.pad(scattered(rng, (150, 150), 6, (8, 12)), 60)
    return truth, np.hypot(*(np.indices(truth.shape) - 135)) < 120


def between_bars(rng):
    bars = [(40, 40), (0, 0)]
    return np.pad(scattered(rng), bars), np.pad(np.ones((200, 260), dtype=bool), bars)


def beside_a_table_edge(rng):
    truth = np.pad(scattered(rng), [(0, 0), (0, 70)])
    rows, columns = np.indices(truth.shape)
    return truth, columns < 270 + rows / 8


@pytest.mark.parametrize("seed", [500, 501])
@pytest.mark.parametrize("layout", [on_a_sheet, on_a_plate, between_bars, beside_a_table_edge])
def test_the_surface_under_the_objects_is_not_an_object(layout, seed):
    rng = np.random.default_rng(seed)
    truth, surface = layout(rng)
    shades = np.r_[0.9, rng.uniform(0, 0.5, truth.max()), 0.2]
    image = photograph(rng, np.where(surface, truth, -1), shades, blur=1, noise=0.01)
    found, _ = assert_finds(truth, image)
    assert found.background.min() > 0.85


def test_a_close_up_of_one_die_can_be_kept_whole():
    die = draw((120, 120), [(60, 60, 45, "square", 0.2)])
    pips = draw(die.shape, [(x, x, 7, "disc", 0) for x in (42, 60, 78)])
    image = np.where(pips > 0, 0, 0.5 + die / 2)
    assert_finds(pips, image, 0.9)
    assert_finds(die, image, 0.95, surfaces=False)
    assert_finds(die, np.dstack([np.ones(die.shape), die - np.sign(pips)]), 0.95)


def test_the_relief_of_one_large_coin_is_not_taken_for_objects():
    image, coins = data.coins(), image_elements(data.coins())
    for (x, y), size in zip(coins.positions[:12], coins.select("size")[:12, 0], strict=True):
        box = tuple(slice(int(mid - 0.62 * size), int(mid + 0.62 * size)) for mid in (y, x))
        assert len(image_elements(transform.rescale(image[box], 3))) == 1


def test_small_clear_objects_beside_a_large_one_are_not_dust():
    small = [(200, y, 4, "disc", 0) for y in range(30, 180, 30)]
    truth = draw((200, 240), [(90, 100, 75, "disc", 0), *small])
    assert_finds(truth, np.array([0.2, 1] + [0.55] * len(small))[truth])


def buttons():
    rng = np.random.default_rng(3)
    truth = scattered(rng)
    colours = np.vstack([[250] * 3, rng.integers(150, size=(truth.max(), 3))]).astype(np.uint8)
    return truth, Image.fromarray(colours[truth])


def with_clear_background(picture):
    return Image.fromarray(np.dstack([picture, 255 * (buttons()[0] > 0)]).astype(np.uint8))


FILES = {
    "plain.png": lambda picture: picture,
    "plain.jpg": lambda picture: picture,
    "plain.webp": lambda picture: picture,
    "plain.bmp": lambda picture: picture,
    "palette.gif": lambda picture: picture.quantize(),
    "palette.png": lambda picture: picture.quantize(),
    "inks.jpg": lambda picture: picture.convert("CMYK"),
    "inks.tif": lambda picture: picture.convert("CMYK"),
    "cut-out.png": with_clear_background,
    "cut-out.gif": with_clear_background,
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_gives_the_painted_objects_and_colours(name, tmp_path):
    truth, picture = buttons()
    FILES[name](picture).save(tmp_path / name)
    found, match = assert_finds(truth, tmp_path / name, 0.85)
    painted = [np.asarray(picture)[truth == label][0] for label in range(1, truth.max() + 1)]
    red, green, _ = np.array(painted, dtype=float).T
    assert np.corrcoef(found.select("red-green")[match, 0], red - green)[0, 1] > 0.99


@pytest.mark.parametrize("name", ["deep.png", "deep.tif"])
def test_sixteen_bits_are_not_clipped(name, tmp_path):
    Image.fromarray(data.coins().astype(np.uint16) * 200 + 1000).save(tmp_path / name)
    found = image_elements(str(tmp_path / name))
    np.testing.assert_allclose(found.features, image_elements(data.coins()).features, 1e-3, 1e-3)


@pytest.mark.parametrize("suffix", ["jpg", "tif"])
@pytest.mark.parametrize(("orientation", "quarter_turns"), [(3, 2), (6, 1), (8, 3)])
def test_a_photograph_is_turned_upright(orientation, quarter_turns, suffix, tmp_path):
    truth, picture = buttons()
    exif, path = Image.Exif(), tmp_path / f"portrait.{suffix}"
    exif[0x0112] = orientation
    Image.fromarray(np.rot90(picture, quarter_turns)).save(path, exif=exif)
    assert_finds(truth, path, 0.85)
    with Image.open(path) as opened:
        assert_finds(truth, opened, 0.85)


def test_a_file_that_cannot_be_read_names_the_cause(tmp_path):
    (tmp_path / "phone.heic").write_bytes(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic" + bytes(99))
    with pytest.raises(ValueError, match=r"phone\.heic is not in a format.*HEIC.*JPEG"):
        image_elements(tmp_path / "phone.heic")
    with pytest.raises(FileNotFoundError, match=r"missing\.png"):
        image_elements(tmp_path / "missing.png")


def test_small_discs_in_twelve_megapixels_are_all_found():
    image, diameters = np.full((3000, 4000), 230, dtype=np.uint8), np.tile([8, 16, 300], 4)
    distance = np.hypot(*np.indices((401, 401)) - 200.3)
    for index, diameter in enumerate(diameters):
        top, left = 300 + 901 * (index // 4), 300 + 902 * (index % 4)
        image[top : top + 401, left : left + 401][2 * distance < diameter] = 40 + 8 * index
    sizes = image_elements(image).select("size")[:, 0]
    assert len(sizes) == len(diameters)
    # The smallest discs are under three pixels of the reduced image across: found, but enlarged.
    np.testing.assert_allclose(np.sort(sizes)[4:], np.sort(diameters)[4:], atol=1.5)


@pytest.mark.parametrize("max_pixels", [200 * 260, 200 * 260 - 1])
def test_both_sides_of_the_reduction(max_pixels):
    assert_finds(*buttons(), 0.75, max_pixels=max_pixels)


@pytest.mark.parametrize(
    "name", ["astronaut", "camera", "chelsea", "coffee", "rocket", "brick", "china.jpg"]
)
def test_a_cluttered_photograph_is_refused(name):
    image = load_sample_image(name) if "." in name else getattr(data, name)()
    with pytest.raises(ValueError, match="image is cluttered"):
        image_elements(image)


EMPTY = {
    "black": lambda rng: np.zeros((50, 60)),
    "white": lambda rng: np.full((50, 60, 4), 255, dtype=np.uint8),
    "one colour": lambda rng: np.full((50, 60, 3), [10, 200, 30]),
    "transparent": lambda rng: np.dstack([rng.random((50, 60, 3)), np.zeros((50, 60))]),
    "one pixel": lambda rng: np.ones((1, 1)),
    "one row": lambda rng: rng.random((1, 300)),
    "two by two": lambda rng: np.eye(2),
    "lighting": lambda rng: (255 * lighting(rng, (150, 200))).astype(np.uint8),
    "normal": lambda rng: rng.normal(size=(150, 200)),
    "colour noise": lambda rng: rng.random((150, 200, 3)),
    "colour and alpha noise": lambda rng: rng.random((150, 200, 4)),
    "coin tosses": lambda rng: rng.random((150, 200)) < rng.uniform(0.02, 0.5),
    "photon counts": lambda rng: rng.poisson(0.3, (150, 200)),
    "smooth noise": lambda rng: ndimage.gaussian_filter(
        rng.normal(size=(150, 200)), 3, mode="wrap"
    ),
}


@pytest.mark.parametrize("seed", range(500, 503))
@pytest.mark.parametrize("name", EMPTY)
def test_an_image_without_objects_says_so(name, seed):
    with pytest.raises(ValueError, match=r"image (has no objects|is cluttered)"):
        image_elements(EMPTY[name](np.random.default_rng(seed)))


@pytest.mark.parametrize(
    ("image", "options", "error", "message"),
    [
        (np.zeros(9), {}, ValueError, "image must have shape"),
        (np.zeros((3, 9, 9)), {}, ValueError, "image must have shape"),
        (np.zeros((0, 9)), {}, ValueError, "image must have shape"),
        (np.full((9, 9), np.nan), {}, ValueError, "image contains NaN"),
        (np.ones((9, 9), dtype=complex), {}, ValueError, "image must be .* real"),
        (np.eye(9), {"min_area": 0}, ValueError, "min_area must be positive"),
        (np.eye(9), {"max_pixels": 0}, ValueError, "max_pixels must be"),
        (np.broadcast_to(np.uint8(0), (10**6, 10**6)), {}, MemoryError, "image is too large"),
    ],
)
def test_bad_input(image, options, error, message):
    with pytest.raises(error, match=message):
        image_elements(image, **options)
