"""Random scoring trees with scripted outcomes."""

from itertools import count

from judgeline.model.groups import ScoreFold, VerdictFold
from judgeline.model.outcome import Fault, Grade, TestOutcome
from tests.support.problems import AC, GRADER, RTE, TLE, WA, group, problem_of


def random_problem(random):
    ordinals, names, ended = count(1), count(), []

    def make(depth):
        name = f"g{next(names)}"
        requires = random.sample(ended, 1) if ended and random.random() < 0.3 else []
        children = [
            make(depth + 1) if depth < 3 and random.random() < 0.4 else next(ordinals)
            for _ in range(random.randint(0, 4))
        ]
        ended.append(name)
        return group(
            name,
            *children,
            *([] if depth else [next(ordinals)]),
            max_score=random.choice([None, 8]),
            score_fold=random.choice(list(ScoreFold)),
            verdict_fold=random.choice([VerdictFold.FIRST_ERROR, *VerdictFold]),
            accept_if_any_accepted=random.random() < 0.15,
            stop_on_failure=random.random() < 0.5,
            zero_on_failure=random.random() < 0.2,
            counts=not depth or random.random() < 0.85,
            requires=requires,
            grader=GRADER if random.random() < 0.15 else None,
        )

    root = make(0)
    tests = [
        {
            "max_score": random.randint(0, 8),
            "same_as": random.randint(1, n - 1) if n > 1 and random.random() < 0.2 else None,
        }
        for n in range(1, next(ordinals))
    ]
    return problem_of(root, *tests)


def random_runner(random, problem):
    """A function from a step to its outcome, which is the same every time."""
    failing = random.choice([0.05, 0.3])
    keys = [*range(1, len(problem.tests) + 1), *(each.name for each in problem.scoring.walk())]
    faults = {key for key in keys if random.random() < 0.03}
    verdicts = {k: random.choice([WA, TLE, RTE]) if random.random() < failing else AC for k in keys}

    def run(step):
        key = step if isinstance(step, int) else step.group
        if key in faults:
            return Fault(key=key, cause="scripted", message=str(key))
        if isinstance(step, int):
            fraction = 0.5 if step % 5 == 0 else None
            return TestOutcome(key=key, verdict=verdicts[key], fraction=fraction, time_ms=key)
        return Grade(key=key, verdict=verdicts[key], score=sum(s for _, s in step.children) + 1)

    return run
