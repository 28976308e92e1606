"""The values published in the two papers.

Inter-CSL-PGM: Hagiwara, Furukawa, Horie, Taniguchi and Taniguchi, arXiv 2306.15837.
Inter-MDM: Hagiwara, Furukawa, Taniguchi and Taniguchi, arXiv 2109.07194.
Values by modality are for action, position, object and color.
"""

PROPOSED = "Inter-CSL-PGM"
NO_MEC = "without MEC"
NO_COMMUNICATION = "no communication"
H2H = "Inter-MDM-H2H-G"
TUTOR_20 = "CSL-PGM, 20 trials"
TUTOR_40 = "CSL-PGM, 40 trials"

# Table 2: (mean, SD) for agents A and B.
NMI = {
    PROPOSED: [(0.583, 0.054), (0.572, 0.046)],
    NO_MEC: [(0.278, 0.127), (0.278, 0.126)],
    NO_COMMUNICATION: [(0.248, 0.039), (0.223, 0.034)],
}

# Table 3.
ARI = {
    PROPOSED: [0.309, 0.794, 0.286, 0.949],
    NO_MEC: [0.310, 0.651, 0.250, 0.961],
    NO_COMMUNICATION: [0.358, 0.831, 0.306, 0.930],
    TUTOR_20: [0.300, 0.606, 0.408, 0.782],
    TUTOR_40: [0.375, 0.540, 0.366, 0.870],
}
KAPPA = {
    PROPOSED: [0.677, 0.883, 0.671, 0.864],
    NO_MEC: [0.569, 0.633, 0.639, 0.919],
    NO_COMMUNICATION: [0.017, 0.011, 0.002, 0.027],
}
EAR = {PROPOSED: 0.792, NO_MEC: 0.431, NO_COMMUNICATION: 0.243, TUTOR_20: 0.970, TUTOR_40: 0.989}

# Tables 4 and 5: (mean, SD) of the MSE, and the t-test of test against training.
TEST_MSE = {
    PROPOSED: [(1.004, 0.377), (0.012, 0.007), (0.278, 0.063), (0.145, 0.058)],
    NO_MEC: [(1.328, 0.334), (0.024, 0.006), (0.387, 0.196), (0.478, 0.126)],
    NO_COMMUNICATION: [(1.471, 0.300), (0.043, 0.007), (0.529, 0.088), (0.742, 0.208)],
    H2H: [(1.383, 0.224), (0.031, 0.008), (0.382, 0.043), (0.612, 0.129)],
}
TRAINING_MSE = {
    PROPOSED: [(1.083, 0.197), (0.011, 0.002), (0.362, 0.074), (0.202, 0.046)],
    NO_MEC: [(1.274, 0.220), (0.032, 0.005), (0.404, 0.046), (0.494, 0.069)],
    NO_COMMUNICATION: [(1.440, 0.199), (0.041, 0.006), (0.503, 0.045), (0.747, 0.067)],
    H2H: [(0.820, 0.138), (0.033, 0.006), (0.348, 0.031), (0.440, 0.100)],
}
T_TESTS = {
    **dict.fromkeys([PROPOSED, NO_MEC, NO_COMMUNICATION], ("n.s.",) * 4),
    H2H: ("**", "n.s.", "*", "**"),
}

# Table 6: the words for two blue boxes, two green balls and the green box.
WORDS = {
    "action": "iu ae io iu ae",
    "position": "ao ui au ai ao",
    "object": "ui ui aa aa ui",
    "color": "ia ia ao ao ao",
}

# Inter-MDM's table 11, as its text quotes it: agent B alone, on Multimodal Dataset 165.
SUBSET_ARI = {
    "vision+sound": 0.83,
    "sound+haptic": 0.77,
    "vision+haptic": 0.72,
    "vision+sound+haptic": 0.86,
}
# Its text gives kappa only as "almost perfect", which is 0.81 or more.
ALMOST_PERFECT_KAPPA = 0.81
