# The judge runs `make`, and then `./main N`. Without nvcc, this builds for the CPU alone.

NVCC ?= $(shell PATH="$$PATH:/usr/local/cuda/bin" command -v nvcc)
CXXFLAGS = -O3 -Wall
NVCCFLAGS = -O3 -arch=native

ifeq ($(NVCC),)
LINK = $(CXX)
OBJECTS = main.o
else
LINK = $(NVCC) $(NVCCFLAGS)
OBJECTS = main.o gpu.o
CPPFLAGS += -DWITH_GPU
endif

main: $(OBJECTS) libgpucapi.a
	$(LINK) -o $@ $(OBJECTS) -L. -lgpucapi

%.o: %.cc $(wildcard *.h)
	$(CXX) $(CPPFLAGS) $(CXXFLAGS) -c $<

%.o: %.cu $(wildcard *.h *.cuh)
	$(NVCC) $(CPPFLAGS) $(NVCCFLAGS) -c $<

clean:
	rm -f main *.o *.bmp

.PHONY: clean
