"""The joints and links of a URDF file. Limits need no kinematics library, so they are read here."""

import math
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from safelin_ros.errors import InputError, unknown_name

MAX_BYTES = 20_000_000
ONE_AXIS = ("revolute", "continuous", "prismatic")


@dataclass(frozen=True)
class Joint:
    """Positions are in rad, or in m for a prismatic joint."""

    name: str
    type: str
    parent: str
    child: str
    limits: tuple[float, float] | None  # None for a continuous joint, and where the file gives no range
    soft_limits: tuple[float, float] | None  # those, narrowed by a <safety_controller>
    top_speed: float | None
    mimic: tuple[str, float, float] | None  # its position is multiplier * that joint's + offset
    swapped: bool  # its lower limit is above its upper one


class Urdf:
    """A robot description. `root` is the link whose frame the others are placed in."""

    def __init__(self, path: str | Path) -> None:
        self.name = Path(path).name
        try:
            robot = _read(Path(path))
            joints = [_joint(element) for element in robot.findall("joint")]
        except InputError as error:
            raise InputError(f"plant.urdf: {path}: {error}") from error
        self.text = ElementTree.tostring(robot, encoding="unicode")
        self.joints = {joint.name: joint for joint in joints}
        self.links = [link.get("name", "") for link in robot.findall("link")]
        self._carriers = {joint.child: joint for joint in joints}
        self.root = next((link for link in self.links if link not in self._carriers), "")
        if len(self.joints) < len(joints) or len(self._carriers) < len(joints):
            raise InputError(f"plant.urdf: {path}: two joints have the same name or the same child link")

    def movable(self, name: str) -> Joint:
        """The joint of this name, which must turn or slide along one axis."""
        if name not in self.joints:
            known = [joint.name for joint in self.joints.values() if joint.type in ONE_AXIS]
            raise InputError(f"in {self.name}, {unknown_name('joint', name, known)}")
        joint = self.joints[name]
        if joint.type not in ONE_AXIS:
            raise InputError(f"joint '{name}' is {joint.type} in {self.name}; use {', '.join(ONE_AXIS)} ones")
        return joint

    def chain(self, link: str) -> list[Joint]:
        """The joints that can move `link`, from it to the root."""
        if link not in self.links:
            raise InputError(f"in {self.name}, {unknown_name('link', link, self.links)}")
        chain: list[Joint] = []
        while link in self._carriers:
            chain.append(self._carriers[link])
            link = chain[-1].parent
            if len(chain) > len(self.joints):
                raise InputError(f"in {self.name}, the joints above link '{link}' form a loop")
        return [joint for joint in chain if joint.type != "fixed"]

    def leader(self, name: str) -> tuple[str, float, float]:
        """The joint that sets this one's position, as `(name, multiplier, offset)`; itself if none does."""
        multiplier, offset = 1.0, 0.0
        for _ in self.joints:
            mimic = self.movable(name).mimic
            if mimic is None:
                return name, multiplier, offset
            name, multiplier, offset = mimic[0], multiplier * mimic[1], offset + multiplier * mimic[2]
        raise InputError(f"in {self.name}, joint '{name}' mimics itself")

    def followers(self, name: str) -> list[tuple[Joint, float, float]]:
        """This joint and all that mimic it, each with its multiplier and offset."""
        found = [(self.movable(name), 1.0, 0.0)]
        for leader, multiplier, offset in found:  # the list grows as followers of followers turn up
            for joint in self.joints.values():
                if joint.mimic and joint.mimic[0] == leader.name and joint.name != name:
                    _, times, plus = joint.mimic
                    found.append((joint, times * multiplier, times * offset + plus))
        return [each for each in found if each[1] and each[0].type in ONE_AXIS]


def _read(path: Path) -> ElementTree.Element:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"is larger than the limit of {MAX_BYTES} bytes")
        robot = ElementTree.fromstring(path.read_bytes())
    except OSError as error:
        raise InputError(f"{error.strerror}. A relative path starts at the scenario's folder.") from error
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        if isinstance(error, InputError):
            raise
        hint = f". {_expand(path)}" if path.suffix == ".xacro" else ""
        raise InputError(f"is not valid XML: {error}{hint}") from error
    # Expanded files keep `$(find ...)` in mesh paths and plugins, so only the kinematics are searched.
    kinematics = [part for joint in robot.findall("joint") for part in joint.iter()] + robot.findall("link")
    values = [value for element in kinematics for value in element.attrib.values()]
    if any("xacro" in each.tag for each in robot.iter()) or any("${" in v or "$(" in v for v in values):
        raise InputError(f"is an unexpanded xacro file. {_expand(path)}")
    if robot.tag != "robot":
        raise InputError(f"is not a URDF: it starts with <{robot.tag}>, not <robot>")
    return robot


def _expand(path: Path) -> str:
    return f"Expand it first: xacro {path.name} > robot.urdf"


def _joint(element: ElementTree.Element) -> Joint:
    name, kind = element.get("name", ""), element.get("type", "")
    if kind not in (*ONE_AXIS, "fixed", "floating", "planar"):
        raise InputError(f"joint '{name}': {unknown_name('type', kind, (*ONE_AXIS, 'fixed'))}")

    def text(tag: str, attribute: str) -> str:
        found = element.find(tag)
        return "" if found is None else found.get(attribute, "")

    def number(tag: str, attribute: str, default: float = 0.0) -> float:
        try:
            value = float(text(tag, attribute) or default)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise InputError(f"joint '{name}': {tag} {attribute}='{text(tag, attribute)}' is not a number")
        return value

    lower, upper, speed = (number("limit", attribute) for attribute in ("lower", "upper", "velocity"))
    limits = soft = (lower, upper) if kind != "continuous" and lower < upper else None
    low, high = (number("safety_controller", f"soft_{end}_limit") for end in ("lower", "upper"))
    if limits and max(low, lower) < min(high, upper):
        soft = max(low, lower), min(high, upper)
    leader = text("mimic", "joint")
    return Joint(
        name,
        kind,
        text("parent", "link"),
        text("child", "link"),
        limits,
        soft,
        speed if speed > 0 else None,  # CAD exporters write zero for "not filled in"
        (leader, number("mimic", "multiplier", 1.0), number("mimic", "offset")) if leader else None,
        kind != "continuous" and lower > upper,
    )
