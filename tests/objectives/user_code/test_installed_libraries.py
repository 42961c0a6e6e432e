from experiments.objectives.user_code.module_snapshot import is_users


def test_a_library_that_pip_put_beside_the_users_code_is_not_the_users(tmp_path):
    (tmp_path / "big-1.0.dist-info").mkdir()
    (tmp_path / "big-1.0.dist-info/RECORD").write_text("big/__init__.py,sha256=a,1\nsmall.py,sha256=b,2\n")
    files = ["big/nn/layers.py", "small.py", "train.py", "mine/big.py"]
    assert [is_users(tmp_path / file) for file in files] == [False, False, True, True]
