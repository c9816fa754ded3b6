# A user's project in the one language LANGUAGE, which finds an installed Shoal.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES ${LANGUAGE})

find_package(shoal ${VERSION} REQUIRED COMPONENTS ${COMPONENTS})
include(programs.cmake)
