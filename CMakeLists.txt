cmake_minimum_required(VERSION 3.20)
project(mhng_ros)

set(message_packages builtin_interfaces geometry_msgs sensor_msgs std_msgs)
foreach(package ament_cmake ament_cmake_python rosidl_default_generators ${message_packages})
  find_package(${package} REQUIRED)
endforeach()

file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES ${message_packages})

# ament_python_install_package cannot share a name with generated interfaces, so install directories.
set(python_package "${PYTHON_INSTALL_DIR}/${PROJECT_NAME}")
install(DIRECTORY mhng_ros/ DESTINATION "${python_package}" PATTERN __pycache__ EXCLUDE)
install(DIRECTORY config worlds DESTINATION "${python_package}" PATTERN __pycache__ EXCLUDE)
install(DIRECTORY msg/ DESTINATION "${python_package}/definitions" PATTERN __pycache__ EXCLUDE)
install(DIRECTORY config launch worlds DESTINATION "share/${PROJECT_NAME}"
  PATTERN __pycache__ EXCLUDE PATTERN __init__.py EXCLUDE)

function(install_executable name module destination)
  configure_file(cmake/executable.py.in "executables/${name}" @ONLY)
  install(PROGRAMS "${PROJECT_BINARY_DIR}/executables/${name}" DESTINATION "${destination}")
endfunction()

# Each module of nodes/ that can be run becomes `ros2 run mhng_ros <module>`.
file(GLOB node_files CONFIGURE_DEPENDS mhng_ros/nodes/*.py)
foreach(node_file ${node_files})
  file(STRINGS "${node_file}" runnable REGEX "^if __name__")
  if(runnable)
    get_filename_component(node "${node_file}" NAME_WE)
    install_executable(${node} "mhng_ros.nodes.${node}" "lib/${PROJECT_NAME}")
  endif()
endforeach()
install_executable(mhng mhng_ros.cli bin)

if(BUILD_TESTING)
  find_package(launch_testing_ament_cmake REQUIRED)
  add_launch_test(test/launch/game_launch.py TIMEOUT 300)
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
