SOURCES = main.cu kernels/advection/cuda_stepper.cu kernels/advection/tiling.cc \
          kernels/device/cuda_memory.cc kernels/device/cuda_staging.cc

main: $(SOURCES)
	nvcc -O3 -std=c++20 -arch=native --expt-relaxed-constexpr -I. -o $@ $(SOURCES) -L. -lgpucapi
