import io
import zipfile

import pytest

from golden.make.__main__ import make
from skinlab.bundled import GOLDEN, STUDIES
from skinlab.study.folder import Study


def files(folder):
    found = [folder / "skincare-planted.csv", *(path for name in STUDIES for path in (folder / name).rglob("*"))]
    # Git may have converted the line ends.
    return {path.relative_to(folder): path.read_bytes().replace(b"\r\n", b"\n") for path in found if path.is_file()}


def test_the_program_makes_the_committed_files(tmp_path):
    make(tmp_path)
    made, committed = files(tmp_path), files(GOLDEN)
    differing = [name for name in made.keys() | committed.keys() if made.get(name) != committed.get(name)]
    assert not differing, "run `python -m golden.make`, and delete any file that it no longer writes"


def test_they_take_under_three_megabytes_compressed():
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files(GOLDEN).items():
            archive.writestr(str(name), content)
    assert len(packed.getvalue()) < 3_000_000


@pytest.mark.parametrize("name", STUDIES)
def test_each_is_simulated_split_and_fit_to_copy(name):
    study = Study.open(name)
    assert study.settings.simulated
    assert set(study.split["part"]) == {"fewshot", "dev", "test"}
    assert study.split["stratum_size"].gt(0).all()
    assert study.items["group"][study.split.index].is_unique
    assert all(d.question and set(d.guide) == set(d.values) for d in study.dimensions.values())
    for judge in study.names("judge"):
        assert set(study.parts[list(study.sources[judge].examples)]) <= {"fewshot"}
