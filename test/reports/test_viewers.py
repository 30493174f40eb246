import ast
import json

import yaml

from safelin_ros.messages.numbers import Ticks
from safelin_ros.resources import config_directory
from safelin_ros.scenario import Scenario


def test_the_perspective_plots_the_places_that_its_titles_name():
    scenario = Scenario.load("pendulum")
    names = Ticks(scenario.plant, scenario.settings.barriers).names
    places = {f"/safety/position[{index}]": name for index, name in enumerate(names)}
    plugins = json.loads((config_directory() / "safelin.perspective").read_text())["groups"]["pluginmanager"]
    plots = [plugins["groups"][f"plugin__rqt_plot__Plot__{number}"] for number in (1, 2, 3)]
    topics = [ast.literal_eval(plot["groups"]["plugin"]["keys"]["topics"]["repr"]) for plot in plots]
    plotted = [[places[topic] for topic in each] for each in topics]
    assert plotted == [["value", "margin"], ["nominal/torque", "command/torque"], ["width"]]


def test_rviz_starts_with_the_markers_and_no_topic_whose_type_depends_on_the_plant():
    displays = yaml.safe_load((config_directory() / "safelin.rviz").read_text())["Visualization Manager"][
        "Displays"
    ]
    assert [each["Topic"]["Value"] for each in displays if each["Enabled"] and "Topic" in each] == ["markers"]
