from concurrent.futures import ThreadPoolExecutor, wait

from farm.engine.scheduling.starting_runs import Memory, claim_memory, has_loaded


def test_runs_that_start_together_wait_for_each_other_and_the_last_finds_no_room(tmp_path):
    free = 80
    for name in "abcd":
        (tmp_path / name).mkdir()

    def claim(name, needed=30, kept_share=0.15):
        return claim_memory(tmp_path / name, needed, kept_share, lambda: Memory(free, 100))

    assert claim("a") and claim("b") and claim("d", needed=0)
    with ThreadPoolExecutor() as pool:
        third = pool.submit(claim, "c")
        assert not wait([third], 0.3).done
        has_loaded(tmp_path / "a")
        assert third.result(5)
        fourth = pool.submit(claim, "d")
        free = 10
        assert fourth.result(5) is False
    assert claim("d", kept_share=0)
