"""The safe set and the binding barrier, for RViz."""

from typing import Any

from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from safelin_ros.filter.core import Core
from safelin_ros.limits.shape import Shape
from safelin_ros.ros.base import ScenarioNode

PERIOD = 0.25  # [s]
MOST_POINTS = 120  # of one shape; each costs microseconds that the next tick may have to wait for
BINDING = ColorRGBA(r=0.9, g=0.2, b=0.1, a=0.8)
IDLE = ColorRGBA(r=0.2, g=0.7, b=0.3, a=0.5)
MUTED = ColorRGBA(r=0.6, g=0.6, b=0.6, a=0.3)


class Markers:
    """Each barrier's shapes, red while it binds, and the decision as text. Idle while nobody subscribes."""

    def __init__(self, node: ScenarioNode, core: Core) -> None:
        self._core = core
        self._publisher = node.outlet(MarkerArray, "markers")[0]
        self.frame = node.scenario.settings.ros.fixed_frame
        urdf = getattr(node.plant, "urdf", None)
        self._default_frame = urdf.root if urdf else node.scenario.settings.ros.base_frame
        node.every(PERIOD, self._publish, node.patience)

    def _publish(self) -> None:
        core, state = self._core, self._core.state
        if state is None or not self._publisher.get_subscription_count():
            return
        markers = [Marker(action=Marker.DELETEALL), self._label(state)]
        for barrier in core.barriers:
            color = BINDING if barrier.name == core.decision.barrier else IDLE
            for index, shape in enumerate(barrier.shapes(state)):
                marker = _marker(shape, MUTED if barrier.name == core.muted else color)
                marker.ns, marker.id = f"barrier/{barrier.name}", index
                markers.append(marker)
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
    if shape.kind == "outline":
        marker = Marker(type=Marker.LINE_STRIP, color=color)
        marker.scale.x, points = 0.02, [*corners.tolist(), *corners[:1].tolist()]
    else:
        marker, size = Marker(type=Marker.SPHERE_LIST, color=color), max(2.0 * float(shape.radius), 0.03)
        marker.scale.x = marker.scale.y = size
        marker.scale.z = size if shape.kind == "spheres" else 0.02
        points = corners[:: 1 + len(corners) // (MOST_POINTS + 1)].tolist()
    marker.points = [Point(x=x, y=y, z=z) for x, y, z in points]
    return marker
