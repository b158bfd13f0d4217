// Through OpenCL's C++ bindings, each command is at the user's line.
// REQUIRES: opencl
// RUN: %clangxx22 -g %plugin %s -o app -lOpenCL
// RUN: ./app > out.txt
// RUN: %expect . 'offload.kernels == 4' 'offload.untimed == 0' \
// RUN:   'all(s.file.endswith("opencl-bindings.cpp") for s in sites)' \
// RUN:   'site("clEnqueueNDRangeKernel", line=printed("out.txt").functor).calls == 3' \
// RUN:   'site("clEnqueueNDRangeKernel", line=printed("out.txt").member).calls == 1' \
// RUN:   'len(offload_lines(kernel="grind")) == 2' 'offload.bytes_from_device == 400'

#include "Inputs/opencl.h"
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>
#include <vector>

int main() {
  cl::Context shared(CL_DEVICE_TYPE_ALL);
  cl::CommandQueue queue(shared);
  cl::Program program(shared, source, true);
  cl::KernelFunctor<cl::Buffer, int> grind(program, "grind");
  std::vector<float> data(100);
  cl::Buffer buffer(shared, CL_MEM_READ_WRITE, 400);
  printf("functor=%d member=%d\n", __LINE__ + 2, __LINE__ + 3);
  for (int i = 0; i < 3; i++)
    grind(cl::EnqueueArgs(queue, cl::NDRange(one), cl::NDRange(one)), buffer, 1);
  OK(queue.enqueueNDRangeKernel(grind.getKernel(), cl::NullRange, one, one));
  OK(cl::copy(queue, buffer, data.begin(), data.end()));
}
