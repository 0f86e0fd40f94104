"""DQ_TEST_CASES sets how many random cases each test tries, and DQ_TEST_SEED which."""

import os
from random import Random


def case_count(usual):
    return int(os.environ.get("DQ_TEST_CASES", usual))


def seeded(purpose):
    return Random(f"{os.environ.get('DQ_TEST_SEED', '1')} {purpose}")
