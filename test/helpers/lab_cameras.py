"""Two camera drivers in a separate process: `python lab_cameras.py NAMESPACE [tf]`.

The objects change after each captured scene.
"""

import sys
from functools import cache

import numpy as np
from driver import make_ros_factory
from tabletop import render_scene, sample_objects

CAMERA_POSITIONS = {"left": (-0.3, 0.12, 0.42), "right": (-0.3, -0.12, 0.42)}
ENCODINGS = {"left": "yuyv", "right": "jpeg"}


def make_scene_layout(scene, with_tf):
    return sample_objects(np.random.default_rng(scene), count=2 if with_tf else 1)


def main(namespace, with_tf):
    import rclpy
    from mhng_ros.msg import Scenes
    from rclpy.qos import qos_profile_sensor_data
    from sensor_msgs.msg import CameraInfo, CompressedImage, Image
    from tf2_msgs.msg import TFMessage

    from mhng_ros.ros import qos

    rclpy.init()
    node = rclpy.create_node("drivers", namespace=namespace)
    image_publishers = {
        "left": node.create_publisher(Image, "left/image_raw", qos_profile_sensor_data),
        "right": node.create_publisher(CompressedImage, "right/image_raw/compressed", 5),
    }
    info_publishers = {
        side: node.create_publisher(CameraInfo, f"{side}/camera_info", 5)
        for side in CAMERA_POSITIONS
    }
    tf = node.create_publisher(TFMessage, "/tf", 10)
    scene_counts = [0]
    node.create_subscription(
        Scenes, "scenes", lambda message: scene_counts.append(message.count), qos.LATCHED
    )

    @cache
    def render_view(side, scene):
        objects = make_scene_layout(scene, with_tf)
        return render_scene(
            objects,
            scene,
            table="wood",
            shadows=0.3,
            noise=2,
            camera_position=CAMERA_POSITIONS[side],
        )

    def publish_frames():
        now = node.get_clock().now().nanoseconds / 1e9
        for side, publisher in image_publishers.items():
            factory = make_ros_factory(f"{namespace.strip('/')}/{side}")
            rendering = render_view(side, scene_counts[-1])
            publisher.publish(factory.build_image(rendering.image, now, ENCODINGS[side]))
            if with_tf:
                info_publishers[side].publish(factory.build_camera_info(rendering.matrix))
                tf.publish(factory.build_transform(rendering.pose, now + 0.01))

    node.create_timer(0.2, publish_frames)
    rclpy.spin(node)


if __name__ == "__main__":
    main(sys.argv[1], "tf" in sys.argv[2:])
