# hone-worker's own objects, with three calls of OpenCL and one query passed through worker.c.
OCLGRIND_WRAPPED := clCreateSubBuffer clReleaseMemObject clEnqueueNDRangeKernel clGetDeviceInfo

$(BUILD)/tests/oclgrind-worker: $(BUILD)/obj/tests/oclgrind/worker.o $(BACKENDS) $(OPS) $(BASE)
	@mkdir -p $(@D)
	$(LINK) $(OCLGRIND_WRAPPED:%=-Wl,--wrap=%) $(call library,OpenCL openblas) $(BASE_LIBS)

$(BUILD)/tests/everything.a: | $(BUILD)/tests/oclgrind-worker
