import pytest

from judgeline.errors import PackageError
from judgeline.formats.settings import parse_yaml

MULTIPLYING_ALIASES = "a0: &a0 [x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(9)
)


def test_a_few_aliases_and_an_empty_file_are_fine():
    assert parse_yaml("a: &x [1]\nb: *x\n", "f") == {"a": [1], "b": [1]}
    assert parse_yaml("# nothing\n", "f") == {}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (MULTIPLYING_ALIASES, "more than 100,000 values"),
        ("a: &a [*a]", "more than 100,000 values"),
        ("a: " + "[" * 2000, "nested more than 32 deep"),
        ("a: 1\n\tb: 2", "line 2"),
        ("a: 1\na: 2", "duplicate key"),
        ("a:\xa01\nb: 2", "line 1 has a no-break space"),
        ("- a", "key: value"),
        ("a: 2024-13-45", "month"),
        ("a: !!python/name:len ''", "constructor"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_yaml_is_refused_with_file_and_cause(text, cause):
    with pytest.raises(PackageError, match=cause) as refusal:
        parse_yaml(text, "problem.yaml")
    assert refusal.value.file == "problem.yaml"
