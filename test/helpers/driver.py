"""Builds the messages of a camera driver, with the classes of rclpy or of rosbags."""

import gzip
import struct
from array import array
from functools import cache
from importlib import import_module

import cv2
import numpy as np
from scipy.spatial.transform import Rotation


def _make_bayer_encoder(pattern):
    def encode(image):
        mosaic = np.empty(image.shape[:2], np.uint8)
        for index, channel in enumerate(pattern):
            cells = np.s_[index // 2 :: 2, index % 2 :: 2]
            mosaic[cells] = image[..., "bgr".index(channel)][cells]
        return mosaic

    return encode


def _make_yuv_encoder(order):
    def encode(image):
        # ITU-R BT.601 in studio range, as USB cameras use.
        weights = [[24.966, 128.553, 65.481], [112, -74.203, -37.797], [-18.214, -93.786, 112]]
        y, u, v = np.moveaxis(image / 255 @ np.transpose(weights) + [16, 128, 128], 2, 0)
        planes = {"y": y[:, ::2], "Y": y[:, 1::2], "u": u[:, ::2], "v": v[:, ::2]}
        return np.dstack([planes[name] for name in order]).round().astype(np.uint8)

    return encode


def _make_semi_planar_encoder(order):
    def encode(image):
        luminance = _make_yuv_encoder("yY")(image).reshape(len(image), -1)
        chroma = _make_yuv_encoder(order)(image[::2]).reshape(len(image) // 2, -1)
        return np.vstack([luminance, chroma])

    return encode


def _add_alpha(image):
    return np.dstack([image, np.full(image.shape[:2], 255, np.uint8)])


# Encoding -> function from a BGR image to that encoding's array.
ENCODERS = {
    "bgr8": lambda image: image,
    "rgb8": lambda image: image[..., ::-1],
    "bgra8": _add_alpha,
    "rgba8": lambda image: _add_alpha(image[..., ::-1]),
    "rgb16": lambda image: image[..., ::-1].astype("<u2") * 256 + 128,
    "bgr16": lambda image: image.astype("<u2") * 4 + 2,  # 10 bits, which no field declares.
    "bayer_rggb12": lambda image: _make_bayer_encoder("rggb")(image).astype("<u2") * 16,
    "mono8": lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY),
    **{f"bayer_{name}8": _make_bayer_encoder(name) for name in ("rggb", "bggr", "gbrg", "grbg")},
    **dict.fromkeys(["yuv422", "uyvy"], _make_yuv_encoder("uyvY")),
    **dict.fromkeys(["yuv422_yuy2", "yuyv"], _make_yuv_encoder("yuYv")),
    "nv12": _make_semi_planar_encoder("uv"),
    "nv21": _make_semi_planar_encoder("vu"),
    "16UC1": lambda image: image[..., 0].astype("<u2"),
    "32FC1": lambda image: image[..., 0].astype("<f4"),
}


class CameraMessageFactory:
    """`get_class` returns the message class of a name such as sensor_msgs/msg/Image."""

    def __init__(self, get_class, frame="optical", convert_bytes=lambda data: data):
        self.frame, self._get_class, self._convert_bytes = frame, get_class, convert_bytes

    def build_message(self, type_name, **fields):
        return self._get_class(type_name.replace("/", "/msg/"))(**fields)

    def build_header(self, seconds, frame=None):
        stamp = self.build_message(
            "builtin_interfaces/Time", sec=int(seconds), nanosec=int(seconds % 1 * 1e9)
        )
        return self.build_message("std_msgs/Header", stamp=stamp, frame_id=frame or self.frame)

    def build_image(self, image, seconds=1, encoding="bgr8", padding=0):
        """`encoding` is a key of ENCODERS, or one of the transports jpeg, png and zstd."""
        if encoding in ("jpeg", "png"):
            data = cv2.imencode(f".{encoding}", image)[1]
            return self.build_compressed_image(data, f"rgb8; {encoding} compressed bgr8", seconds)
        if encoding == "zstd":
            raw = self.build_image(image, seconds, "rgb8", padding)
            header = struct.pack("<IIBII4s", raw.height, raw.width, 0, raw.step, 4, b"rgb8")
            return self.build_compressed_image(header + gzip.compress(raw.data), "zstd", seconds)
        encoded = np.ascontiguousarray(ENCODERS[encoding](image))
        rows = encoded.view(np.uint8).reshape(len(encoded), -1)
        rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=77)
        return self.build_message(
            "sensor_msgs/Image",
            header=self.build_header(seconds),
            height=image.shape[0],
            width=image.shape[1],
            encoding=encoding,
            is_bigendian=0,
            step=rows.shape[1],
            data=self._convert_bytes(rows.ravel()),
        )

    def build_compressed_image(self, data, format_name, seconds=1):
        return self.build_message(
            "sensor_msgs/CompressedImage",
            header=self.build_header(seconds),
            format=format_name,
            data=self._convert_bytes(np.frombuffer(data, np.uint8)),
        )

    def build_gray_jpeg(self, image, source_encoding, seconds=1):
        """Return what compressed_image_transport publishes for a YUV, Bayer or mono camera."""
        data = cv2.imencode(".jpg", ENCODERS["mono8"](image))[1]
        format_name = f"{source_encoding}; jpeg compressed mono8"
        return self.build_compressed_image(data, format_name, seconds)

    def build_camera_info(self, matrix, size=(320, 240), distortion=(0.0,) * 5, model="plumb_bob"):
        empty_roi = {"x_offset": 0, "y_offset": 0, "height": 0, "width": 0, "do_rectify": False}
        return self.build_message(
            "sensor_msgs/CameraInfo",
            header=self.build_header(0),
            width=size[0],
            height=size[1],
            distortion_model=model,
            d=np.array(distortion, float),
            k=np.ravel(matrix).astype(float),
            r=np.eye(3).ravel(),
            p=np.zeros(12),
            binning_x=0,
            binning_y=0,
            roi=self.build_message("sensor_msgs/RegionOfInterest", **empty_roi),
        )

    def build_transform(self, pose, seconds=1, parent="table", child=None):
        translation = dict(zip("xyz", pose[:3, 3].tolist(), strict=True))
        quaternion = Rotation.from_matrix(pose[:3, :3]).as_quat().tolist()
        rotation = dict(zip("xyzw", quaternion, strict=True))
        stamped = self.build_message(
            "geometry_msgs/TransformStamped",
            header=self.build_header(seconds, parent),
            child_frame_id=child or self.frame,
            transform=self.build_message(
                "geometry_msgs/Transform",
                translation=self.build_message("geometry_msgs/Vector3", **translation),
                rotation=self.build_message("geometry_msgs/Quaternion", **rotation),
            ),
        )
        return self.build_message("tf2_msgs/TFMessage", transforms=[stamped])


def make_bag_factory(frame="optical"):
    return CameraMessageFactory(load_typestore().types.__getitem__, frame)


def make_ros_factory(frame="optical"):
    def get_class(type_name):
        package, _, class_name = type_name.split("/")
        return getattr(import_module(f"{package}.msg"), class_name)

    return CameraMessageFactory(get_class, frame, lambda data: array("B", data.tobytes()))


def write_bag(path, entries, storage="MCAP", configure=lambda writer: None, extra_topics=()):
    """Write a ROS 2 bag of (seconds, topic, message) `entries`.

    configure: called with the writer before it is opened.
    extra_topics: (topic, type name, definition) of topics without messages.
    """
    from rosbags.rosbag2 import StoragePlugin, Writer

    typestore, connections = load_typestore(), {}
    writer = Writer(path, version=8, storage_plugin=StoragePlugin[storage])
    configure(writer)
    with writer:
        for topic, type_name, definition in extra_topics:
            writer.add_connection(topic, type_name, msgdef=definition, rihs01="RIHS01_" + "0" * 64)
        for seconds, topic, message in entries:
            type_name = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, type_name, typestore=typestore)
            data = typestore.serialize_cdr(message, type_name)
            writer.write(connections[topic], int(seconds * 1e9), data)
    return path


def distort_image(rendering, coefficients, fisheye=False):
    """Return the image of `rendering` with the lens distortion `coefficients` applied."""
    height, width = rendering.image.shape[:2]
    pixels = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).reshape(-1, 1, 2)
    undistort = cv2.fisheye.undistortPoints if fisheye else cv2.undistortPoints
    undistorted = undistort(
        pixels.astype(float), rendering.matrix, np.array(coefficients), P=rendering.matrix
    )
    pixel_map = undistorted.reshape(height, width, 2).astype(np.float32)
    return cv2.remap(rendering.image, pixel_map, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)


@cache
def load_typestore():
    from rosbags.typesys import Stores, get_typestore

    return get_typestore(Stores.ROS2_JAZZY)
