from types import SimpleNamespace

import numpy as np
import pytest

from safelin_ros import InputError
from safelin_ros.recording.logs import csv_file
from safelin_ros.recording.logs.columns import wanted_columns
from safelin_ros.recording.logs.read import read_log
from safelin_ros.scenario import Scenario

HEADER = "time,angle,velocity,torque\n"
ROWS = ["0.0,0.5,-1.5,2\n", "0.02,0.25,1.234,3\n", "0.04,0.125,2.5,-4\n"]
CLEAN = HEADER + "".join(ROWS)
IN_MILLISECONDS = "0,0.5,-1.5,2\n20,0.25,1.234,3\n40,0.125,2.5,-4"
SAVED = {
    "byte order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": '"' + CLEAN.replace(",", '","').replace(".", ",").replace("\n", '"\n"')[:-1],
    "tabs": CLEAN.replace(",", "\t"),
    "numpy's savetxt": "# " + CLEAN.replace(",", "  "),
    "spaces and capitals": CLEAN.title().replace(",", " , "),
    "title": "Rig 2, left arm, Monday\n\n" + CLEAN,
    "empty rows and a comment": HEADER + "\n" + ROWS[0] + ",,,\n# paused\n" + ROWS[1] + ROWS[2] + "\n\n",
    "repeated headings": HEADER + ROWS[0] + HEADER + ROWS[1] + ROWS[2],
    "trailing separators": HEADER + "".join(ROWS).replace("\n", ",\n"),
    "newest first": HEADER + "".join(reversed(ROWS)),
    "units in headings": "Time (ms),Angle [rad],velocity [rad/s],torque [Nm]\n" + IN_MILLISECONDS,
    "row of units": HEADER + "ms,rad,rad/s,Nm\n" + IN_MILLISECONDS,
    "dates": HEADER + "".join("2025-03-01T10:00:0" + row for row in ROWS),
    "times of day": HEADER + "".join("10:00:0" + row for row in ROWS),
    "an index and notes": ",note," + HEADER + "".join(f'{i},"a, b",{row}' for i, row in enumerate(ROWS)),
    "one message per row": HEADER + "0,0.5,-1.5,\n0,,,2\n.02,.25,1.234,\n.02,,,3\n.04,.125,2.5,NaN\n.04,,,-4",
    "cut off in the last line": CLEAN + "0.06,1.2",
}


@pytest.fixture(scope="module")
def scenario():
    return Scenario.load("pendulum")


@pytest.fixture
def read(scenario, tmp_path):
    def read(text, *columns, encoding="utf-8"):
        (tmp_path / "log.csv").write_bytes(text.encode(encoding))
        return read_log(tmp_path / "log.csv", scenario, columns)

    return read


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_result(read, form):
    log = read(SAVED[form])
    assert log.state_times == pytest.approx([0.0, 0.02, 0.04], abs=1e-6)
    assert log.command_times == pytest.approx(log.state_times)
    assert log.states == pytest.approx(np.array([[0.5, -1.5], [0.25, 1.234], [0.125, 2.5]]))
    assert log.commands.ravel().tolist() == [2, 3, -4]


def test_a_column_may_be_renamed_scaled_gated_or_in_degrees(read):
    text = "t,q [deg],velocity,u,on\n0,180,0,2,TRUE\n20,90,0,3,FALSE\n"
    log = read(text, "time=t*0.001", "angle=q", "torque=u * on")
    assert log.state_times == pytest.approx([0, 0.02])
    assert log.states[:, 0] == pytest.approx([np.pi, np.pi / 2])
    assert log.commands.ravel().tolist() == [2, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("angle", "position"), "no column 'angle'.*time, position.*--column angle="),
        (CLEAN.replace("angle", "angle [grad]"), "no column 'angle'"),
        (CLEAN.replace("torque", "torque,angle"), "columns 2 and 5 are both headed 'angle'"),
        ("title\n" + CLEAN.replace("0.25", "0.2S"), "line 4: '0.2S' under 'angle' is not a number"),
        (CLEAN.replace("1.234", '"1,234"'), "decimal points, and also a comma in '1,234'"),
        (CLEAN.replace("1.234", "1,234"), "line 3 has more values"),
        (CLEAN.replace(".", ","), "line 2 has more values"),
        ("", "no row of headings"),
    ],
)
def test_an_unclear_file_is_refused_with_the_place_and_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_utf16_is_refused_with_the_fix(read):
    with pytest.raises(InputError, match="saved as UTF-8"):
        read(CLEAN, encoding="utf-16")


def test_a_column_option_written_backwards_is_turned_round_in_the_message(read):
    with pytest.raises(InputError, match="comes first: angle=position"):
        read(CLEAN, "position=angle")


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ROWS"])
def test_a_file_past_a_limit_is_refused(read, monkeypatch, limit):
    monkeypatch.setattr(csv_file, limit, 2)
    with pytest.raises(InputError, match="limit of 2"):
        read(CLEAN)


def test_line_numbers_count_on_through_the_chunks(read, monkeypatch):
    monkeypatch.setattr(csv_file, "CELLS_PER_CHUNK", 8)
    with pytest.raises(InputError, match="line 6: 'x'"):
        read(CLEAN + "0.06,0,0,0\n0.08,x,0,0\n0.1,0,0,0\n")


def test_a_joints_position_is_not_read_as_its_command(tmp_path):
    (tmp_path / "arm.csv").write_text("time,elbow,elbow_velocity,elbow_command\n0,1,2,3\n")
    plant = SimpleNamespace(states=("elbow", "elbow_velocity"), commands=("elbow",))
    log = csv_file.read_csv(tmp_path / "arm.csv", plant, wanted_columns(plant))
    assert (log.states.tolist(), log.commands.tolist()) == ([[1, 2]], [[3]])
