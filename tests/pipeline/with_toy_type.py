"""The `judgeline` command with one more problem type: print each line of words.txt backwards."""

from judgeline.formats import load
from judgeline.model.evaluation import Compare, Trimmed
from judgeline.model.groups import Group
from judgeline.model.limits import Limits
from judgeline.model.package import Package, Phase
from judgeline.model.problem import Problem, Test
from judgeline_cli.main import main


def load_words(root, catalog):
    store = root.blobs.add_bytes
    words = root.text("words.txt", 1000).split()
    problem = Problem(
        tests=[
            Test(name=w, input=store(w.encode()), answer=store(w[::-1].encode())) for w in words
        ],
        scoring=Group(name="words", children=range(1, len(words) + 1), max_score=len(words)),
        evaluation=Compare(rule=Trimmed()),
        limits=Limits(time_ms=1000, memory_bytes=2**27),
    )
    return Package(type="backwards@1", name=root.name, phases=[Phase(problem=problem)])


load.FORMATS += (load.Format("words.txt", load_words),)
main()
