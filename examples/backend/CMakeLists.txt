# A project of its own, which needs only an installation of pocl-rvx.
cmake_minimum_required(VERSION 3.16)
project(dma-card C)

find_package(pocl-rvx 0.1 REQUIRED)
find_package(Threads REQUIRED)

add_library(dma-card MODULE dma_card.c)
target_compile_options(dma-card PRIVATE -Wall -Wextra -Werror)
target_link_libraries(dma-card PRIVATE rvx::kmd Threads::Threads)
