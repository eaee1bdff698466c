"""Other judges' formats are named, and never taken for a bare folder of tests."""

import gzip

import pytest

from judgeline.errors import PackageError
from tests.support.packages import bare_tests, inside, kattis, zip_package

TESTS = bare_tests()
HYDRO = bare_tests("testdata/{}.in", "testdata/{}.out")
SINOL = bare_tests("in/abc{}a.in", "out/abc{}a.out")
FPS = '<?xml version="1.0"?>\n<!DOCTYPE fps>\n<fps version="1.2"><item/></fps>'


@pytest.mark.parametrize(
    ("files", "name"),
    [
        (TESTS | {"init.yml": "checker: floats"}, "DMOJ"),
        ({"init.yml": "archive: a.zip", "a.zip": ""}, "DMOJ"),
        (TESTS | {"config.yaml": "time: 1s"}, "Hydro"),
        (TESTS | {"config.yml": "type: default\ntime: 1s"}, "Hydro"),
        (HYDRO | {"problem.yaml": "pid: P1\ntitle: A", "problem_zh.md": ""}, "Hydro"),
        (HYDRO | {"testdata/config.yaml": "", "problem.md": ""}, "Hydro"),
        (SINOL | {"config.yml": "title: A\ntime_limit: 1000"}, "Sinol"),
        (SINOL | {"prog/abc.cpp": ""}, "Sinol"),
        ({"config.yml": "sinol_task_id: abc", "prog/abcingen.cpp": ""}, "Sinol"),
        (TESTS | {"config.yml": "1.in: {score: 30}"}, "Luogu"),
        ({"problem.xml": FPS}, "FPS"),
        (TESTS | {"export.xml": FPS.encode("utf-16")}, "FPS"),
    ],
)
def test_the_format_is_named_with_a_way_in(load_files, files, name):
    wrapped = inside("abc", files)
    for arguments in ([files], [wrapped, zip_package]):
        with pytest.raises(PackageError, match=f"{name}.* --time-limit .* Kattis"):
            load_files(*arguments, time_limit_ms=1000)


@pytest.mark.parametrize(
    ("data", "name"), [(FPS.encode(), "FPS"), (gzip.compress(b"", mtime=0), "Sinol")]
)
def test_a_lone_file_is_known_by_its_content(load_files, data, name):
    def write(path, data):
        path.write_bytes(data)
        return path

    with pytest.raises(PackageError, match=name):
        load_files(data, write)


def test_a_package_of_ours_may_keep_another_judges_files(load_files):
    others = {"init.yml": "", "config.yaml": "", "export.xml": FPS, "testdata/1.in": ""}
    assert load_files(kattis(files=others)) == load_files(kattis())
