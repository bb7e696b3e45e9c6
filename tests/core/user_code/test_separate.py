from farm.core.user_code.separate import SeparateLoader

AGENT = """
    import model as early
    def value():
        import model, late
        assert model is early
        return model.X, late.X
"""


def test_objects_that_take_turns_each_import_their_own_modules(write):
    load = SeparateLoader()
    folders = [
        write({"agent.py": AGENT, "model.py": f"X = {n}", "late.py": f"X = {n}"}, f"a{n}") for n in (1, 2)
    ]

    assert [load(f"{folder}/agent.py:value")() for folder in folders * 2] == [(1, 1), (2, 2)] * 2
