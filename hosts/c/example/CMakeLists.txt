cmake_minimum_required(VERSION 3.20)
project(animstage_example LANGUAGES CXX)
find_package(animstage 0.1 REQUIRED)
find_package(Threads REQUIRED)

add_executable(engine engine.cpp)
target_compile_features(engine PRIVATE cxx_std_17)
target_link_libraries(engine PRIVATE animstage::static Threads::Threads)

enable_testing()
add_test(NAME engine COMMAND engine ${PROJECT_SOURCE_DIR}/../../../examples/robot.toml)
