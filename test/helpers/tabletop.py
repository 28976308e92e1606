"""Ray-casts images of objects on a table, with ground-truth masks, under varied conditions."""

from dataclasses import dataclass

import cv2
import numpy as np

from mhng_ros.perception.camera import compute_look_at_pose, compute_projection

COLORS = {
    "red": (0.8, 0.08, 0.08),
    "green": (0.1, 0.7, 0.12),
    "blue": (0.1, 0.15, 0.8),
    "yellow": (0.9, 0.8, 0.1),
    "white": (0.97, 0.97, 0.97),
    "grey": (0.36, 0.36, 0.36),
    "black": (0.06, 0.06, 0.06),
}
HUES = ("red", "green", "blue")
GREYS = ("white", "grey", "black")
SHAPES = ("ball", "box", "cup")
CAMERA_POSITION = (-0.3, 0.12, 0.42)


@dataclass
class TableObject:
    shape: str
    color: str
    x: float
    y: float
    radius: float = 0.028
    yaw: float = 0.4
    brightness: float = 1.0

    @property
    def center(self):
        return np.array([self.x, self.y, self.radius * (1.3 if self.shape == "cup" else 1)])

    def intersect(self, origins, rays):
        """Return the distance along each ray (inf for a miss), and the surface normal."""
        cos, sin = np.cos(self.yaw), np.sin(self.yaw)
        rotation = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
        half = np.array([self.radius, self.radius, self.center[2]])
        start, step = (origins - self.center) @ rotation / half, rays @ rotation / half
        round_axes = np.arange(3) < {"ball": 3, "cup": 2, "box": 0}[self.shape]
        with np.errstate(divide="ignore", invalid="ignore"):
            slabs = np.stack([(-1 - start) / step, (1 - start) / step])
            entry_distance, exit_distance = slabs.min(0).max(-1), slabs.max(0).min(-1)
            if round_axes.any():
                a, b = step**2 @ round_axes, (start * step) @ round_axes
                root = np.sqrt(b**2 - a * (start**2 @ round_axes - 1))
                entry_distance = np.maximum(entry_distance, (-b - root) / a)
                exit_distance = np.minimum(exit_distance, (root - b) / a)
        is_hit = (entry_distance < exit_distance) & (entry_distance > 0)
        point = start + np.where(is_hit, entry_distance, 0)[..., None] * step
        is_flat_face = (np.abs(point) > 1 - 1e-6) & ~round_axes
        normal = np.where(
            is_flat_face.any(-1, keepdims=True), point * is_flat_face, point * round_axes
        )
        return np.where(is_hit, entry_distance, np.inf), normal @ rotation.T


@dataclass
class RenderedImage:
    image: np.ndarray
    masks: list
    matrix: np.ndarray
    pose: np.ndarray

    @property
    def projection(self):
        return compute_projection(self.matrix, self.pose)


def sample_objects(rng, colors=HUES, count=3):
    """Return objects of random shape, size, brightness and yaw that do not occlude each other."""
    y_positions = rng.permutation([-0.125, 0.0, 0.125])[:count]
    return [
        TableObject(
            rng.choice(SHAPES),
            rng.choice(colors),
            rng.uniform(-0.02, 0.05) + 0.3 * y,
            y + rng.uniform(-0.008, 0.008),
            rng.uniform(0.02, 0.03),
            rng.uniform(0, np.pi),
            rng.uniform(0.85, 1),
        )
        for y in y_positions
    ]


def render_scene(
    objects,
    seed=0,
    *,
    table="grey",
    shadows=0.0,
    shadow_blur=0.0,
    vignetting=0.0,
    half_shadow=0.0,
    noise=0.0,
    jpeg=0,
    hand=False,
    floor=False,
    camera_position=CAMERA_POSITION,
    target=(0.02, 0, 0),
    size=(320, 240),
):
    rng = np.random.default_rng(seed)
    width, height = size
    focal = 1.07 * width
    matrix = np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])
    pose = compute_look_at_pose(np.array(camera_position, float), np.array(target, float))
    u, v = np.meshgrid(np.arange(width), np.arange(height))
    rays = np.dstack([u, v, np.ones_like(u)]) @ (pose[:3, :3] @ np.linalg.inv(matrix)).T
    depth = -camera_position[2] / rays[..., 2]
    ground = camera_position + depth[..., None] * rays
    light_direction = np.append(rng.normal(size=2), 0)
    light_direction = 0.55 * light_direction / np.linalg.norm(light_direction) + [0, 0, 0.83]

    rgb = _render_table(table, ground[..., 0], ground[..., 1], rng)
    if floor:
        is_floor = (ground[..., 0] > 0.16) | (np.abs(ground[..., 1]) > 0.24)
        rgb[is_floor] = rng.uniform(0.15, 0.9) * rng.uniform(0.7, 1, 3)
    shadow_mask, object_index = np.zeros((height, width)), np.full((height, width), -1)
    object_rgb = np.zeros_like(rgb)
    for i, table_object in enumerate(objects):
        if shadows:
            light_rays = np.broadcast_to(light_direction, rays.shape)
            shadow_mask[np.isfinite(table_object.intersect(ground, light_rays)[0])] = 1
        distance, normal = table_object.intersect(np.array(camera_position), rays)
        is_nearer = distance < depth
        light = 0.5 + 0.55 * np.clip(normal[is_nearer] @ light_direction, 0, 1)
        object_rgb[is_nearer] = (
            table_object.brightness * light[:, None] * COLORS[table_object.color]
        )
        depth, object_index[is_nearer] = np.minimum(depth, distance), i
    if shadow_blur:
        shadow_mask = cv2.GaussianBlur(shadow_mask, (0, 0), shadow_blur)
    rgb = np.where(
        object_index[..., None] < 0, rgb * (1 - shadows * shadow_mask[..., None]), object_rgb
    )
    if hand:
        _draw_hand(rgb, rng)
    light_center = rng.uniform(0, 1, 2) * size
    squared_distance = (u - light_center[0]) ** 2 + (v - light_center[1]) ** 2
    rgb *= 1 - vignetting * (1 - np.exp(-squared_distance / width**2 * 3))[..., None]
    if half_shadow:
        edge_slope, edge_offset = rng.uniform(-0.5, 0.5), rng.uniform(0.35, 0.65)
        edge_distance = (u + edge_slope * (v - height / 2)) / width - edge_offset
        rgb *= 1 - half_shadow * (0.5 + np.tanh(edge_distance / 0.02) / 2)[..., None]
    rgb = cv2.GaussianBlur(rgb, (0, 0), 0.5) * 255 + rng.normal(0, noise, rgb.shape)
    image = np.ascontiguousarray(np.clip(rgb, 0, 255).round().astype(np.uint8)[..., ::-1])
    if jpeg:
        image = cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, jpeg])[1], 1)
    return RenderedImage(image, [object_index == i for i in range(len(objects))], matrix, pose)


def _render_table(material, x, y, rng):
    def sample_noise(size):
        field = cv2.GaussianBlur(rng.normal(size=x.shape), (0, 0), size)
        return field / field.std()

    grain = np.sin(170 * y + 20 * x + 0.9 * sample_noise(14)) / 2 + 0.5 + 0.12 * sample_noise(1)
    checks = (np.floor(x / 0.03) + np.floor(y / 0.03)) % 2
    first, second, blend = {
        "grey": ((0.62,) * 3, (0.62,) * 3, 0 * x),
        "white": ((0.93,) * 3, (0.93,) * 3, 0 * x),
        "dark": ((0.16,) * 3, (0.2,) * 3, 0.3 * sample_noise(1)),
        "teal": ((0.15, 0.5, 0.5), (0.17, 0.55, 0.55), 0.4 * sample_noise(1)),
        "wood": ((0.72, 0.53, 0.33), (0.52, 0.33, 0.17), grain),
        "stone": (
            (0.6, 0.6, 0.57),
            (0.68, 0.67, 0.65),
            0.6 * sample_noise(1.5) + 0.4 * sample_noise(9),
        ),
        "checked": ((0.85, 0.83, 0.75), (0.55, 0.45, 0.6), checks),
    }[material]
    return first + blend[..., None] * np.subtract(second, first)


def _draw_hand(rgb, rng):
    """Draw a sleeve, a palm and five fingers that enter from the bottom edge."""
    height, width = rgb.shape[:2]
    unit, arm_angle = width / 320, rng.uniform(-1.3, -0.9)
    skin = np.array([(0.87, 0.66, 0.54), (0.45, 0.3, 0.22), (0.9, 0.9, 0.9)][rng.integers(3)])

    def draw_segment(start, angle, length, thickness, color):
        end = start + unit * length * np.array([np.cos(angle), np.sin(angle)])
        ends = [tuple(map(int, point)) for point in (start, end)]
        cv2.line(rgb, *ends, tuple(color), int(thickness * unit))
        return end

    start = np.array([width * rng.uniform(0.05, 0.45), height + 10])
    wrist = draw_segment(start, arm_angle, 30, 30, rng.uniform(0.1, 0.8, 3))
    palm = draw_segment(wrist, arm_angle, 22, 26, skin)
    for spread in (-1.0, -0.45, -0.1, 0.25, 0.6):
        draw_segment(palm, arm_angle + spread, 34, 6, skin * 0.95)


TABLES = ("white", "dark", "teal", "wood", "stone", "checked")
CONDITIONS = {
    "plain": {},
    **{f"{name} table": {"table": name} for name in TABLES},
    "floor in view": {"floor": True},
    "hard shadows": {"shadows": 0.5},
    "soft shadows": {"shadows": 0.5, "shadow_blur": 3},
    "uneven light": {"vignetting": 0.6},
    "half in shadow": {"half_shadow": 0.4},
    "noise": {"noise": 10},
    "JPEG at quality 25": {"jpeg": 25},
    "a hand": {"hand": True},
    "at the edge": {"target": (0.0, 0.09, 0)},
    "all at once": {
        **{"table": "wood", "floor": True, "hand": True, "shadows": 0.4, "shadow_blur": 1},
        **{"vignetting": 0.4, "noise": 5, "jpeg": 50},
    },
}


def count_matches(silhouettes, masks):
    """Return the numbers of true positives (IoU above 0.5) and of false positives."""
    overlaps = np.zeros((len(silhouettes), len(masks)))
    for i, ((left, top), crop) in enumerate(silhouettes):
        for j, mask in enumerate(masks):
            intersection = np.sum(mask[top:, left:][: crop.shape[0], : crop.shape[1]] & (crop > 0))
            overlaps[i, j] = intersection / (mask.sum() + np.count_nonzero(crop) - intersection)
    true_positive_count = int((overlaps > 0.5).any(axis=0).sum())
    return true_positive_count, len(silhouettes) - true_positive_count
