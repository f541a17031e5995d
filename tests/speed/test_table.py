from tools.speed.table import Figure, Rival, print_table


def rows(capsys, *figures):
    print_table(("section", figure) for figure in figures)
    lines = capsys.readouterr().out.splitlines()[2:]
    return [[cell.strip() for cell in line.strip("|").split("|")][2:] for line in lines]


def test_a_higher_rate_and_a_lower_time_are_both_faster(capsys):
    rate = Figure("rate", 25.04, "M/s", at_least=20, rival=Rival("other", 0.02))
    time = Figure("time", 0.5, "s", at_most=0.7, rival=Rival("other", 1.5))
    assert rows(capsys, rate, time) == [
        ["25 M/s", ">= 20 M/s", "other 0.02 M/s", "1250"],
        ["0.5 s", "<= 0.7 s", "other 1.5 s", "3"],
    ]


def test_a_missed_target_is_marked(capsys):
    figures = Figure("rate", 19, "M/s", at_least=20), Figure("time", 2, "s", at_most=1.5)
    assert [row[1] for row in rows(capsys, *figures)] == [">= 20 M/s, missed", "<= 1.5 s, missed"]
