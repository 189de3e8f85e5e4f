"""Input fields from the files of other programs, which write them here."""

import shutil
import struct
import zipfile
import zlib
from pathlib import Path

import h5py
import numpy as np
import pandas
import pytest
import tifffile
from harness import Simctl, write_problem
from PIL import Image

PLANE = np.random.default_rng(1).integers(0, 250, (18, 35)).astype(np.uint8)
STACK = np.random.default_rng(2).integers(0, 60000, (3, 18, 35)).astype(np.uint16)
SMALL = np.array([[1.5, -2, 3], [4, 5e-3, 6000]])


def write_input(file, shape, more=""):
    """A problem whose first snapshot is the file's array."""
    Path("problem.txtpb").write_text(
        f"grid {{ cells: {list(shape[::-1])} spacing: {[1] * len(shape)} }} time {{ step: 1e-3 steps: 1 }}\n"
        f'phase_field {{ field {{ name: "c" kappa {{ constant: 1 }} initial {{ file: "{file}" {more} }} }}\n'
        "discretization: FINITE_DIFFERENCE } output { snapshot_every: 1 }"
    )
    return "problem.txtpb"


@pytest.fixture
def read(shared_daemon):
    def run(file, shape, more=""):
        shared_daemon.simctl("submit", write_input(file, shape, more), "--out", "out", "--force")
        return np.load("out/snapshots/c_000000000.npy")

    return run


def refusal(file, shape=SMALL.shape, more=""):
    message = Simctl().refusal("validate", write_input(file, shape, more))
    assert "phase_field.field.c.initial" in message
    assert str(file) in message
    return message


def save_hdf5(name, **arrays):
    with h5py.File(name, "w") as file:
        for key, options in arrays.items():
            file.create_dataset(key.replace("__", "/"), **(options if isinstance(options, dict) else {"data": options}))


def save_with_palette(name, indices, palette):
    picture = Image.fromarray(indices).convert("P")
    picture.putpalette(np.asarray(palette, np.uint8).tobytes())
    picture.save(name)


def save_interlaced(name, rows):
    """Pillow writes none."""
    passes = [(0, 8, 0, 8), (0, 8, 4, 8), (4, 8, 0, 4), (0, 4, 2, 4), (2, 4, 0, 2), (0, 2, 1, 2), (1, 2, 0, 1)]
    lines = b"".join(b"\0" + row.tobytes() for y, down, x, across in passes for row in rows[y::down, x::across])
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", *rows.shape[::-1], 8, 0, 0, 0, 1),
        b"IDAT" + zlib.compress(lines),
        b"IEND",
    ]
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    Path(name).write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))


def save_folder(name, stack):
    Path(name).mkdir()
    for index, plane in zip([8, 9, 10], stack, strict=True):
        tifffile.imwrite(f"{name}/slice{index}.tif", plane)
    Path(f"{name}/._slice8.tif").write_text("a Mac's own")
    Path(f"{name}/scan.log").write_text("notes")


def save_with_thumbnail(name, plane):
    with tifffile.TiffWriter(name) as file:
        file.write(plane[::4, ::4], subfiletype=1)
        file.write(plane)


UPRIGHT = PLANE[::-1]
GREYS = np.arange(256)[::-1].repeat(3)
PLANE_WRITERS = {
    "a.npy": lambda name: np.save(name, PLANE),
    "a.npz": lambda name: np.savez(name, np.asfortranarray(PLANE.astype(">f4"))),
    "packed.npz": lambda name: np.savez_compressed(name, c=PLANE),
    "a.h5": lambda name: save_hdf5(name, deep__c={"data": PLANE.astype(">i2"), "compression": "gzip", "shuffle": True}),
    "half.HDF5": lambda name: save_hdf5(name, c=PLANE.astype(np.float16)),
    "a.png": lambda name: Image.fromarray(UPRIGHT).save(name),
    "rgba.png": lambda name: Image.fromarray(UPRIGHT).convert("RGBA").save(name),
    "16-bit.png": lambda name: Image.fromarray(UPRIGHT.astype(np.uint16)).save(name),
    "interlaced.png": lambda name: save_interlaced(name, UPRIGHT),
    "labels.png": lambda name: save_with_palette(name, UPRIGHT, np.arange(768) * 7 % 256),
    "greys.png": lambda name: save_with_palette(name, 255 - UPRIGHT, GREYS),
    "a.tif": lambda name: tifffile.imwrite(name, UPRIGHT.astype(np.float64), byteorder=">", rowsperstrip=5),
    "tiled.tiff": lambda name: tifffile.imwrite(name, UPRIGHT.astype(np.int32), tile=(16, 16), compression="zlib"),
    "lzw.TIF": lambda name: Image.fromarray(UPRIGHT).convert("RGB").save(name, compression="tiff_lzw"),
    "thumbnail.tif": lambda name: save_with_thumbnail(name, UPRIGHT),
    "a.txt": lambda name: np.savetxt(name, PLANE, header="made by\nNumPy", footer="the end"),
    "a.csv": lambda name: np.savetxt(name, PLANE, "%d", delimiter=",", newline="\r\n", encoding="utf-8-sig"),
    "pandas.csv": lambda name: pandas.DataFrame(PLANE).to_csv(name),
    "pandas.tsv": lambda name: pandas.DataFrame(PLANE / 1).to_csv(name, sep="\t", index=False, decimal=","),
}
STACK_WRITERS = {
    "s.npz": lambda name: np.savez_compressed(name, STACK),
    "s.h5": lambda name: save_hdf5(name, c={"data": STACK, "chunks": (2, 5, 7)}),
    "s.tif": lambda name: tifffile.imwrite(name, STACK[:, ::-1], photometric="minisblack", bigtiff=True),
    "imagej.tif": lambda name: tifffile.imwrite(name, STACK[:, ::-1], imagej=True, metadata={"axes": "ZYX"}),
    "slices": lambda name: save_folder(name, STACK[:, ::-1]),
    "rows.txt": lambda name: np.savetxt(name, STACK.reshape(-1, 35)),
    "planes.csv": lambda name: np.savetxt(name, STACK.reshape(3, -1), delimiter=","),
}


@pytest.mark.parametrize(("expected", "writers"), [(PLANE, PLANE_WRITERS), (STACK, STACK_WRITERS)], ids=["2D", "3D"])
def test_the_same_data_gives_the_same_result_in_every_format(read, expected, writers):
    results = set()
    for name, write in writers.items():
        write(name)
        assert np.array_equal(read(name, expected.shape), expected), name
        results.add(Path("out/c.npy").read_bytes())
    assert len(results) == 1


def test_a_picture_comes_out_as_it_went_in(read):
    corner = np.zeros((20, 30), np.uint8)
    corner[:5, :5] = 255
    Image.fromarray(corner).save("top-left.png")
    read("top-left.png", corner.shape)
    shown = np.asarray(Image.open("out/c.png").convert("L"))
    assert shown[0, 0] > 200
    assert max(shown[-1, 0], shown[0, -1]) < 60


def test_first_row_turns_any_format_over(read):
    np.save("c.npy", STACK)
    np.save("fortran.npy", np.asfortranarray(STACK))
    np.savetxt("rows.txt", STACK.reshape(-1, 35))
    for name in "c.npy", "fortran.npy", "rows.txt":
        assert np.array_equal(read(name, STACK.shape, "first_row: TOP"), STACK[:, ::-1]), name
    tifffile.imwrite("s.tif", STACK, photometric="minisblack")
    assert np.array_equal(read("s.tif", STACK.shape, "first_row: BOTTOM"), STACK)


def test_masks_and_labels(read):
    mask = PLANE > 100
    Image.fromarray(mask[::-1]).save("mask.png")
    Image.fromarray(mask[::-1]).save("mask.tif", compression="group4")
    save_hdf5("mask.h5", mask=mask)
    pandas.DataFrame(mask).to_csv("mask.csv", header=False, index=False)
    for name in "mask.png", "mask.tif", "mask.h5", "mask.csv":
        assert np.array_equal(read(name, mask.shape, "map [{key: 0 value: -1}, {key: 1 value: 7}]"), 8 * mask - 1), name


def test_one_row_or_column_fits_a_line(read):
    line = PLANE[0]
    np.savetxt("column.txt", line)
    np.savetxt("row.csv", [line], delimiter=",")
    pandas.Series(line, name="c").to_csv("series.csv")
    Image.fromarray(line[None]).save("row.png")
    Path("titled.txt").write_text("three word title\n0 1 1 0\n")
    assert list(read("titled.txt", (4,))) == [0, 1, 1, 0]
    for name in "column.txt", "row.csv", "series.csv", "row.png":
        assert np.array_equal(read(name, line.shape), line), name


def test_a_folder_is_one_stack_with_one_meaning_of_its_labels(read):
    def save(folder, names, palettes):
        Path(folder).mkdir()
        for name, plane, palette in zip(names, labels, palettes, strict=True):
            save_with_palette(f"{folder}/{name}.png", plane, palette)
        return folder

    labels = np.array([[[0, 1]], [[1, 1]], [[1, 2]]], np.uint8)
    colours = [0, 0, 0, 255, 255, 255, 255, 0, 0]
    assert np.array_equal(read(save("good", ["v2_8", "v2_09", "v2_010"], [colours] * 3), labels.shape), labels)
    for folder, names in {"gap": "1 2 4", "fractions": "0.25 0.5 0.75", "channels": "z1c1 z1c2 z2c1"}.items():
        assert "rises evenly" in refusal(save(folder, names.split(), [colours] * 3), labels.shape)
    assert "3.png: has another palette" in refusal(save("own", "123", [colours, colours, colours[::-1]]), labels.shape)


def test_dataset_names_one_of_several_arrays(read, shared_daemon):
    np.savez("both.npz", u=SMALL, **{"größe": -SMALL})
    save_hdf5("both.h5", u=SMALL, run__v=-SMALL, note="text")
    for file, name in ("both.npz", "größe"), ("both.h5", "run/v"), ("both.h5", "/run/v"):
        assert np.array_equal(read(file, SMALL.shape, f'dataset: "{name}"'), -SMALL)
    assert 'holds 2 arrays, so name the dataset: "u", "größe"' in refusal("both.npz")
    assert 'has no dataset "run"; it holds "note", "run/v", "u"' in refusal("both.h5", more='dataset: "run"')
    assert '"note": holds text' in refusal("both.h5", more='dataset: "note"')
    np.save("u.npy", SMALL)
    assert "only .npz and HDF5 files have datasets" in refusal("u.npy", more='dataset: "u"')
    assert "there is none" in Simctl().refusal("validate", write_problem(ink='constant: 1 dataset: "u"'))

    sweep = "phase_field.field.c.initial.dataset=u,größe"
    shared_daemon.simctl("submit", write_input("both.npz", SMALL.shape), "--sweep", sweep, "--out", "sweep")
    assert np.array_equal(np.load("sweep/000/c.npy"), -np.load("sweep/001/c.npy"))
    Simctl()("compare", "both.h5:u", "u.npy", "--tolerance", 0)
    Simctl()("compare", "both.h5:run/v", "u.npy", status=1)


@pytest.mark.parametrize(
    "text",
    [
        "1.5,-2,3\r4,0.005,6000",
        "\ufeffInitial state, by hand;;\r\n;;\r\n1,5;-2;3\r\n4;0,005;6000\r\n;;\r\n",
        'sep=,\n"1,5",-2,3\n4,"5,00E-03","6000"\n',
        "a;b;c\n-;m;s\n1,500;−2,000;3,000\n4,000;0,005;6.000,000\n",
        '1.50,-2.00,3.00\n4.00,0.005,"6,000.00"\n',
        ",,,\n,A,B,C\n, 1.5 , -2 , +3 ,\n\n,4,.005,6e3,\n",
        "% from Fortran\n  1.5D+00  -2.0d0\t3\n\n4 5.E-3 6000 # a remark\n\x1a",
        '"V1" "V2" "V3"\n"1" 1.5 -2 3\n"2" 4 0.005 6000\n',
        "\t0\t1\t2\n0\t1.5\t-2\t3\n1\t4\t0.005\t6000\n",
    ],
)
def test_tables_as_people_save_them(read, text):
    Path("t.csv").write_text(text, newline="")
    assert np.array_equal(read("t.csv", SMALL.shape), SMALL)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,2,3\n4,5\n", "line 2 has 2 values, and line 1 has 3"),
        ("1,2,3\n4,,6\n", "line 2, column 2 is empty"),
        (",2,3\n4,5,6\n", "line 1, column 1 is empty"),
        ("1,2,3\n4,5,6 kg\n7,8,9\n", 'line 2, column 3: "6 kg" is not a number'),
        ("#N/A,2,3\n4,5,6\n", 'line 1, column 1: "#N/A" is not a number'),
        ("1,2,3\n4,nan,6\n", "NaN at index (1, 1)"),
        ("1,234\t2\t3\n4\t5,678\t6\n", 'the comma in "1,234" could mark decimals or thousands'),
        ("1.234;2;3\n4;5,6;6\n", "one mark may group thousands"),
        ("1.234;2;3\n4;12.000;6\n", 'the point in "1.234" could mark decimals or thousands'),
        ("1 2\n3 4\n5 6\n", "transposed"),
        ("a,b,c\n", "has no rows of numbers"),
        ("", "is empty"),
        ("1,2,3\n4,5,6\n".encode("utf-16").decode("latin-1"), "UTF-16"),
    ],
)
def test_a_damaged_or_ambiguous_table_is_refused(text, cause):
    Path("t.csv").write_bytes(text.encode("latin-1"))
    assert cause in refusal("t.csv")


def test_ambiguous_arrays_and_pictures_are_refused():
    colour = np.dstack([PLANE, PLANE, PLANE // 2])
    Image.fromarray(colour).save("colour.png")
    Image.fromarray(np.dstack([PLANE, PLANE])).save("alpha.png")
    Image.fromarray(PLANE).save("a.jpg")
    shutil.copy("colour.png", "png.tif")
    shutil.copy("colour.png", "png.h5")
    tifffile.imwrite("planes.tif", STACK, photometric="rgb", planarconfig="separate")
    tifffile.imwrite("channels.tif", np.stack([STACK, STACK], 1), imagej=True, metadata={"axes": "ZCYX"})
    tifffile.imwrite("turned.tif", PLANE, extratags=[(274, "H", 1, 3)])
    with tifffile.TiffWriter("uneven.tif") as file:
        file.write(PLANE)
        file.write(PLANE[1:])
    save_folder("mixed", STACK)
    shutil.copy("mixed/slice8.tif", "mixed/preview.tif")
    save_hdf5("complex.h5", c=PLANE * 1j)
    save_hdf5("lzf.h5", c={"data": PLANE * 0, "compression": "lzf"})
    tifffile.imwrite("channels.ome.tif", STACK, photometric="minisblack", metadata={"axes": "CYX"})
    Image.fromarray(PLANE).save("jpeg.tif", compression="jpeg")
    with Path("jpeg.tif").open("r+b") as file:
        file.seek(200)
        file.write(b"\xff\xd9")
    layout = h5py.VirtualLayout(PLANE.shape, "f8")
    layout[:] = h5py.VirtualSource("gone.h5", "c", PLANE.shape)
    with h5py.File("virtual.h5", "w") as file:
        file.create_virtual_dataset("c", layout)
    save_hdf5("unwritten.h5", c={"shape": PLANE.shape, "dtype": "f8"})
    with h5py.File("holes.h5", "w") as file:
        file.create_dataset("c", data=PLANE).attrs["_FillValue"] = [int(PLANE[3, 3])]
    np.savez("objects.npz", c=np.array([{}]))
    for name, cause in {
        "colour.png": "is in colour",
        "alpha.png": "has transparent pixels",
        "a.jpg": "its ending names no format that is read",
        "png.tif": "is not a TIFF file",
        "png.h5": "is not an HDF5 file",
        "planes.tif": 'photometric="minisblack"',
        "channels.tif": "has 2 channels, 3 slices and 1 frame",
        "channels.ome.tif": "has 3 channels",
        "jpeg.tif": "is damaged",
        "virtual.h5": 'its source "gone.h5" is missing',
        "unwritten.h5": "never written",
        "holes.h5": "_FillValue",
        "turned.tif": "Orientation",
        "uneven.tif": "page 2: has 35 x 17 pixels of uint8, and the first has 35 x 18",
        "mixed": "has preview.tif and then slice8.tif",
        "complex.h5": "complex numbers",
        "lzf.h5": 'compressed with "lzf"',
        "objects.npz": "Python objects",
        "missing.h5": "No such file",
    }.items():
        assert cause in refusal(name, PLANE.shape)


def test_a_file_that_is_cut_short_or_fails_its_checksum_is_refused():
    for name in "a.npz", "packed.npz", "a.h5", "a.png", "a.tif", "tiled.tiff", "s.tif":
        (PLANE_WRITERS | STACK_WRITERS)[name](name)
        whole = Path(name).read_bytes()
        shape = STACK.shape if name in STACK_WRITERS else PLANE.shape
        for length in 3, len(whole) // 2, len(whole) - 30:
            Path(name).write_bytes(whole[:length])
            refusal(name, shape)
        if name in ("a.npz", "packed.npz", "a.png", "tiled.tiff"):
            middle = len(whole) * 2 // 3
            Path(name).write_bytes(whole[:middle] + bytes([whole[middle] ^ 4]) + whole[middle + 1 :])
            assert "damaged" in refusal(name, shape)


def test_a_huge_array_in_a_small_file_is_refused_by_its_shape():
    save_hdf5("huge.h5", c={"shape": (10**6, 10**6), "dtype": "f8", "chunks": (100, 100)})
    assert "(1000000, 1000000)" in refusal("huge.h5")
    with zipfile.ZipFile("huge.npz", "w", zipfile.ZIP_DEFLATED) as archive, archive.open("c.npy", "w") as member:
        np.lib.format.write_array_header_1_0(member, {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)})
    assert "truncated" in refusal("huge.npz")


def test_a_large_array_is_unpacked_when_it_is_needed_and_leaves_no_file():
    values = np.arange(2100 * 4100, dtype=np.float64).reshape(2100, 4100)
    np.save("large.npy", values)
    np.savez("large.npz", values)
    Path("spool").mkdir()
    Simctl(TMPDIR="spool")("compare", "large.npz", "large.npy", "--tolerance", 0)
    assert not list(Path("spool").iterdir())


def test_a_measured_flow_from_its_npz_file(outside_data):
    file = outside_data / "piv/PIV_experiment_data.npz"
    arrays = np.load(file)
    assert len(arrays) > 1
    for name, values in arrays.items():
        np.save("whole.npy", values)
        Simctl()("compare", f"{file}:{name}", "whole.npy", "--tolerance", 0)


@pytest.mark.long
def test_no_damage_crashes_or_hangs_simctl():
    random = np.random.default_rng(3)
    np.save("plane.npy", PLANE)
    for name, write in (PLANE_WRITERS | STACK_WRITERS).items():
        write(name)
        whole = b"" if name == "slices" else Path(name).read_bytes()
        for _ in range(150 if whole else 0):
            damaged = bytearray(whole)
            for place in random.integers(0, random.choice([min(len(whole), 300), len(whole)]), random.integers(1, 4)):
                damaged[place] = random.integers(256)
            Path(name).write_bytes(damaged)
            process = Simctl().start("validate", write_input(name, (STACK if name in STACK_WRITERS else PLANE).shape))
            errors = process.communicate(timeout=100)[1]
            assert process.returncode == 0 or (process.returncode == 2 and name in errors), errors
            assert "simfiles" not in errors or name.lower().endswith(("h5", "hdf5")), errors
