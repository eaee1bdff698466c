from judgeline.judge import Judge
from judgeline.model.program import Submission
from tests.support.skips import real_data


def test_always_printing_sushi_earns_the_first_subtask():
    with Judge() as judge:
        source = Submission(content=judge.blobs.add_bytes(b"print('sushi')"), language="python3")
        result = judge.judge(judge.load(real_data("skattkarta")).problem, source)
    assert (result.verdict, result.score, result.max_score) == ("partial", 40, 100)
