"""The safe set and the binding barrier, for RViz and for the report."""

from typing import Any

from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from safelin_ros.filter.core import Core
from safelin_ros.limits.shape import Shape
from safelin_ros.messages import scene
from safelin_ros.messages.numbers import Numbers
from safelin_ros.ros.base import ScenarioNode

PERIOD = 0.25  # [s]
BINDING = ColorRGBA(r=0.9, g=0.2, b=0.1, a=0.8)
IDLE = ColorRGBA(r=0.2, g=0.7, b=0.3, a=0.5)
MUTED = ColorRGBA(r=0.6, g=0.6, b=0.6, a=0.3)
ROLES = {"path": ColorRGBA(r=0.9, g=0.55, b=0.0, a=0.9), "binding": BINDING}


class Markers:
    """Each barrier, red while it binds, the braking path, and the decision. Idle while nobody subscribes."""

    def __init__(self, node: ScenarioNode, core: Core) -> None:
        self._core = core
        self._publisher = node.outlet(MarkerArray, "markers")[0]
        self.frame = node.scenario.settings.ros.fixed_frame
        urdf = getattr(node.plant, "urdf", None)
        self._default_frame = urdf.root if urdf else node.scenario.settings.ros.base_frame
        node.every(PERIOD, self._publish, node.patience)
        if node.plant.mobile:
            self._scene_out, self._scene = node.outlet(Numbers.type, "scene")
            node.every(scene.PERIOD, self._publish_scene, node.patience)

    def _publish_scene(self) -> None:
        core = self._core
        if core.state is not None and self._scene_out.get_subscription_count():
            scene.write_scene(
                self._scene, core.watch.state_time + core.offset, [each for _, each in core.shapes()]
            )
            self._scene_out.publish(self._scene)

    def _publish(self) -> None:
        core, state = self._core, self._core.state
        if state is None or not self._publisher.get_subscription_count():
            return
        markers = [Marker(action=Marker.DELETEALL), self._label(state)]
        in_force = [each.name for each in core.certificate.barriers]
        for index, (name, shape) in enumerate(core.shapes()):
            color = MUTED if name not in in_force else BINDING if name == core.decision.barrier else IDLE
            markers.append(_marker(shape, ROLES.get(shape.role, color)))
            markers[-1].ns, markers[-1].id = f"barrier/{name}" if name else "braking", index
        for marker in markers:
            marker.header.frame_id = self.frame or self._default_frame
        self._publisher.publish(MarkerArray(markers=markers))

    def _label(self, state: Any) -> Marker:
        decision = self._core.decision
        label = Marker(
            ns="decision", type=Marker.TEXT_VIEW_FACING, color=BINDING if decision.barrier else IDLE
        )
        label.text = f"{decision.status}: {decision.reason}".removesuffix(": ")
        label.scale.z, label.pose.position.z = 0.12, 1.0
        if self._core.plant.mobile:
            label.pose.position.x, label.pose.position.y = state[:2].tolist()
        return label


def _marker(shape: Shape, color: ColorRGBA) -> Marker:
    corners = shape.points.astype(float)
    if shape.kind in ("outline", "line"):
        marker = Marker(type=Marker.LINE_STRIP, color=color)
        marker.scale.x, points = 0.02, [*corners.tolist(), *corners[: shape.kind == "outline"].tolist()]
    else:
        marker, size = Marker(type=Marker.SPHERE_LIST, color=color), max(2.0 * float(shape.radius), 0.03)
        marker.scale.x = marker.scale.y = size
        marker.scale.z = size if shape.kind == "spheres" else 0.02
        points = corners.tolist()
    marker.points = [Point(x=x, y=y, z=z) for x, y, z in points]
    return marker
