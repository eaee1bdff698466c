"""AlgoJudge packages: `config.yml` and a flat `tests/` folder."""
