# The features of the action modality for an iCub (iCubGazeboV2_5_visuomanip of icub-models).
# For another robot, copy this file and name its own frame and joints.
# Each range [low, high] is mapped to [0, 1], in the order of this file.

# The tf frame of the hand. {robot} is replaced by the robot's name.
hand_frame: "{robot}/r_hand_dh_frame"

# The hand's position minus the attended object's center, in metres along the table's x, y and z.
hand_offset: [[-0.2, 0.2], [-0.2, 0.2], [-0.2, 0.2]]

# The finger opening is the mean over these joints, each given as [closed, open] in radians.
fingers:
  r_hand_index_1_joint: [1.5708, 0.0]
  r_hand_index_2_joint: [1.5708, 0.0]
  r_hand_middle_1_joint: [1.5708, 0.0]
  r_hand_middle_2_joint: [1.5708, 0.0]
  r_hand_ring_1_joint: [1.5708, 0.0]

# The posture, with each joint's limits in radians.
joints:
  # The head.
  neck_pitch: [-0.6981, 0.3840]
  neck_roll: [-0.3491, 0.3491]
  neck_yaw: [-0.8727, 0.8727]
  eyes_tilt: [-0.5236, 0.5236]
  l_eye_pan_joint: [-0.5236, 0.9599]
  r_eye_pan_joint: [-0.9599, 0.5236]
  # The right arm.
  r_shoulder_pitch: [-1.6668, 0.1745]
  r_shoulder_roll: [0.0, 2.8065]
  r_shoulder_yaw: [-0.6458, 1.3963]
  r_elbow: [0.2618, 1.8500]
  r_wrist_prosup: [-1.0472, 1.0472]
  r_wrist_pitch: [-1.3963, 0.4363]
  r_wrist_yaw: [-0.3491, 0.4363]
  # The right hand: one joint for each of the real hand's nine motors.
  r_hand_index_0_joint: [-0.3491, 0.0]
  r_hand_thumb_0_joint: [0.0, 1.5708]
  r_hand_thumb_1_joint: [0.0, 1.5708]
  r_hand_thumb_2_joint: [0.0, 1.5708]
  r_hand_index_1_joint: [0.0, 1.5708]
  r_hand_index_2_joint: [0.0, 1.5708]
  r_hand_middle_1_joint: [0.0, 1.5708]
  r_hand_middle_2_joint: [0.0, 1.5708]
  r_hand_ring_1_joint: [0.0, 1.5708]
  # The torso.
  torso_pitch: [-0.3491, 1.2217]
  torso_roll: [-0.5236, 0.5236]
  torso_yaw: [-0.8727, 0.8727]
