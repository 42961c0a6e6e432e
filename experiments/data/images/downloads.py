"""Downloads of Fashion-MNIST and KMNIST into the user's cache folder."""

from dataclasses import dataclass
from pathlib import Path

from experiments.data.images import idx
from mlpcore.errors import InputError, require_extra

FILES = (
    "train-images-idx3-ubyte.gz",
    "train-labels-idx1-ubyte.gz",
    "t10k-images-idx3-ubyte.gz",
    "t10k-labels-idx1-ubyte.gz",
)
TIMEOUT = 5  # seconds without a response before a mirror is given up


@dataclass(frozen=True)
class Published:
    """Where a data set can be downloaded, and the checksums of its files."""

    mirrors: tuple[str, ...]
    sha256: tuple[str, ...]  # in the order of FILES


PUBLISHED = {
    "fashion": Published(
        (
            "https://storage.googleapis.com/tensorflow/tf-keras-datasets/",
            "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",
        ),
        (
            "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84",
            "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845",
            "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073",
            "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5",
        ),
    ),
    "kmnist": Published(
        ("http://codh.rois.ac.jp/kmnist/dataset/kmnist/",),
        (
            "51467d22d8cc72929e2a028a0428f2086b092bb31cfb79c69cc0a90ce135fde4",
            "e38f9ebcd0f3ebcdec7fc8eabdcdaef93bb0df8ea12bee65224341c8183d8e17",
            "edd7a857845ad6bb1d0ba43fe7e794d164fe2dce499a1694695a792adfac43c5",
            "20bb9a0ef54c7db3efc55a92eef5582c109615df22683c380526788f98e42a1c",
        ),
    ),
}


def fetch(name: str) -> Path:
    """Download any missing files of a data set, and return its folder. Existing files are not verified."""
    require_extra("pooch", "download", f"data={name}")
    import pooch  # imported here because it is an optional extra

    published, folder = PUBLISHED[name], Path(pooch.os_cache("mlp-sweep")) / name
    matches = (idx.FILE_NAME.fullmatch(path.name) for path in folder.glob("*"))
    present = {(match["split"], match["part"]) for match in matches if match}
    for file, sha256 in zip(FILES, published.sha256, strict=True):
        split, part, *_ = file.split("-")
        if (split, part) in present:
            continue
        for mirror in published.mirrors:
            try:
                download = pooch.HTTPDownloader(timeout=TIMEOUT)
                pooch.retrieve(mirror + file, f"sha256:{sha256}", file, folder, downloader=download)
                break
            except ValueError:
                cause = "what came has the wrong checksum: it is truncated, or an error page"
            except OSError as error:
                cause = error.strerror or f"no connection, or a broken one ({type(error).__name__})"
        else:
            raise InputError(
                f"Could not download {file}: {cause}.\nFetch {', '.join(FILES)}\n"
                f"from {published.mirrors[0]}\nand put them in {folder}"
            )
    return folder
