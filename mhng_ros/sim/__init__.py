"""The simulated world: scenes, the iCub model, arm motions, command trials and Gazebo."""
