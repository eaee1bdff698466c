from tests.support.pipeline import pipeline  # noqa: F401
