from tests.support.pipeline import pipeline, shared_pipeline  # noqa: F401
