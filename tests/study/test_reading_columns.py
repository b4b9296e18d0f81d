"""What a column is read as: numbers, categories, ids, or a fault to ask about."""

import pytest

from tests.study.workbooks import as_workbook


@pytest.mark.parametrize("text", ["a;b\n1,375;2\n2,500;3\n", "a;b\n1.375;2\n2.500;3\n"])
def test_an_ambiguous_mark_is_asked_about(read, text):
    assert "decimals or for thousands" in read(text).outline.column("a").problem
    mark = text[5]
    assert read(text, decimal=mark).frame.a.tolist() == [1.375, 2.5]
    assert read(text, decimal=".,".replace(mark, "")).frame.a.tolist() == [1375, 2500]


def test_text_among_numbers_blocks_only_its_column(read):
    table = read("id,crp,bmi\nA,<0.2,20\nB,2.4,21\nC,0.6,22\nD,4.1,23\n")
    assert "“<0.2” in A" in table.outline.column("crp").problem
    assert table.outline.usable("bmi").kind == "number"


def test_a_stray_word_far_down_is_found(read):
    table = read("x,y\n" + "".join(f"{i},{i}.5\n" for i in range(3000)) + "1,high\n")
    assert "“high” in row 3001" in table.outline.column("y").problem


def test_letter_case_and_spaces_do_not_split_a_category(read):
    text = "sex,gene\nMale,AA\nmale ,Aa\nMale,aa\nFemale,AA\nFemale,Aa\nFEMALE,aa\n"
    frame = read(text).frame
    assert (set(frame.sex), set(frame.gene)) == ({"Male", "Female"}, {"AA", "Aa", "aa"})
    assert read(text, match_case=True).frame.sex.nunique() == 4


def test_a_column_with_the_other_mark_is_not_silently_multiplied(read):
    text = "a;b\n1.169;5,20\n1.995;4,1\n"
    assert "decimals or for thousands" in read(text).outline.column("a").problem
    assert read(text, decimal=".").frame.to_numpy().tolist() == [[1.169, 5.2], [1.995, 4.1]]
    assert "“9.400” is read as 9400" in read("a;b\n9.400;5,20\n780;4,1\n").notes[0]


def test_a_school_id_is_a_category_and_not_the_persons_id(read):
    table = read("School ID,ChildID,y\n" + "".join(f"{i % 2},{i},{i}.5\n" for i in range(8)))
    assert [column.kind for column in table.outline.columns] == ["category", "id", "number"]


@pytest.mark.parametrize(
    ("cells", "blocked"),
    [
        (["ND"] * 8 + ["0.4", "1.2", "0.9", "2"], True),
        (["6", "7", "8"] * 6 + ["x"], True),
        (["5", "4.8", "5.1", "777", "999"], True),
        (["8", "9", "11"] * 4 + ["99"], True),
        (["0", "1", "2"] * 6 + ["3+"], False),
        (["none", "1", "2"] * 4, False),
        (["AA", "Aa", "aa", "--"] * 4, False),
    ],
)
def test_faulty_measurements_are_told_from_categories(read, cells, blocked):
    table = read("id,x\n" + "".join(f"S{row},{cell}\n" for row, cell in enumerate(cells)))
    assert bool(table.outline.column("x").problem) == blocked
    assert blocked or table.frame.x.tolist() == cells


def test_text_far_down_a_long_file_leaves_the_other_values_as_typed(read):
    table = read("x;y\n" + "1,50;TRUE\n2,25;FALSE\n" * 200_000 + "<0,2;TRUE\n")
    assert table.frame.iloc[[0, -1]].to_numpy().tolist() == [["1,50", "TRUE"], ["<0,2", "TRUE"]]


def test_ids_are_optional_and_keep_their_zeros(read):
    """Without ids, the first variable stays a variable, ties and all."""
    assert read("x,y\n1.5,2\n1.5,3\n").outline.names("number") == ["x", "y"]
    assert read("nr,y\n007,2\n012,3\n").row_names.labels([0, 1]) == ["007", "012"]
    chosen = read("y,code\n2,07\n3,112\n", id_column="code")
    assert chosen.row_names.labels([0, 1]) == ["07", "112"]
    assert read("id,y\nA,2\nB,3\n", id_column="").row_names.labels([1]) == ["row 2"]


def test_types_can_be_chosen(read):
    text = "id,icd,dose\nA,250.10,1\nB,250.1,2\nC,250.1,none\nD,250.10,1\n"
    table = read(text, types={"icd": "category", "dose": "number"})
    assert set(table.frame.icd) == {"250.10", "250.1"}
    assert "“none” in C" in table.outline.column("dose").problem


def test_one_cell_with_the_other_mark_is_not_multiplied(read):
    rows = [["id", "x"], ["A", 0.912], ["B", 1.105], ["C", "1,250"]]
    for table in (read(as_workbook(D=rows), "a.xlsx"), read("id;x\nA;0,912\nB;1,1\nC;1.250\n")):
        assert "250” in C" in table.outline.column("x").problem


@pytest.mark.parametrize(
    ("cells", "codes"),
    [
        ([112, 150, 131, 998, 999], (998, 999)),
        ([61.5, 80, 72, -1], (-1,)),
        ([-1, 0, 1, 0], ()),
        ([95, 96, 94, 95, 93] * 3 + [97, 98, 99], ()),
    ],
)
def test_which_values_are_suspect_codes(read, cells, codes):
    assert (
        read("y,x\n" + "".join(f"1,{cell}\n" for cell in cells)).outline.column("x").codes == codes
    )


def test_an_id_that_pandas_takes_for_infinity_stays_text(read):
    assert read("id,x,y\nINF,1,2\n007,3,5\n7,4,9\n").frame["id"].tolist() == ["INF", "007", "7"]
