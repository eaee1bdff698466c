"""Reading an uploaded package, and telling whether an earlier version is the same upload."""

import hashlib
import json
import tempfile
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from judgeline.analysis.verify.jury_check import stand_in
from judgeline.files.archives import is_zip
from judgeline.files.blobs import BlobFolder, blobs_in
from judgeline.formats.load import load_package
from judgeline.formats.options import LoadOptions
from judgeline.model.files import Blob, File
from judgeline.model.package import Package
from judgeline.model.program import Answers, Program
from judgeline.model.settings import JudgeSettings
from judgeline.toolchains.catalog import Catalog
from services.judging.stored_package import package_json
from services.store.blobs import Blobs
from services.store.problems import ProblemRecord, Version, VersionState


@dataclass(frozen=True)
class Upload:
    file: File
    package: Package
    entry: Program | Answers
    """The stand-in entry that the package's checks judge."""
    digest: str
    """Identical uploads have the same digest."""


def read_upload(
    path: Path, blobs: Blobs, catalog: Catalog, settings: JudgeSettings, options: LoadOptions
) -> Upload:
    """Stores the file and all that its package refers to, but only once the package has loaded."""
    with tempfile.TemporaryDirectory(dir=path.parent) as name:
        folder = BlobFolder(Path(name))
        package = load_package(path, folder, catalog, settings, **options)
        entry = stand_in(package, catalog, folder)
        file = File(name=path.name, blob=folder.add_file(path))
        blobs.upload({*blobs_in(package), *blobs_in(entry), file.blob}, folder)
    # The package covers all that is judged. The files count too, or a new statement would be lost.
    digest = hashlib.sha256(package_json(package))
    digest.update(_files_in(path, file.blob).encode())
    return Upload(file, package, entry, digest.hexdigest())


def _files_in(path: Path, blob: Blob) -> str:
    """A folder that is zipped again has other dates and may have another order, so both are cut."""
    if not is_zip(path):
        return blob.sha256
    with zipfile.ZipFile(path) as archive:
        files = [(f.filename, f.file_size, f.CRC) for f in archive.infolist() if not f.is_dir()]
    return json.dumps(sorted(files))


def identical_version(
    digest: str, problem: ProblemRecord | None, versions: Sequence[Version], *, activate: bool
) -> Version | None:
    """Returns the version that stands for an upload, if one does.

    A version that failed does not, since the upload asks for another try. Nor does one that is to
    be activated, but is still being checked and has been overtaken, since it never would be.
    """
    overtaken_below = max(
        [problem.newest_ready + 1 if problem else 0, *(v.version for v in versions if not v.draft)]
    )
    for version in reversed(versions):
        if version.upload_digest != digest or version.state is VersionState.FAILED:
            continue
        is_ready = version.state is VersionState.READY
        if is_ready or not activate or version.version >= overtaken_below:
            return version
    return None
