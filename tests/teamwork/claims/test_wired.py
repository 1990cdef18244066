from tests.support.capabilities import CLAIMS, has


def test_no_test_elsewhere_is_skipped_while_this_folder_is_here():
    assert has(CLAIMS)
