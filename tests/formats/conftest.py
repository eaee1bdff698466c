from tests.support.whole_packages import judged, local_judge  # noqa: F401
