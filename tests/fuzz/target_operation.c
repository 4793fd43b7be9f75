/* Operation files and T1 files, with the source, the header and the .npy file that follow them in an input. */
#include "proto/formats/operation_file.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

static void check_job(const struct hone_t1_job *job, const struct hone_operation *op)
{
    struct hone_error err = { 0 };
    cJSON *params = cJSON_CreateObject();
    if (fuzz_accepts(hone_t1_job_apply(job, op, params, &err) == HONE_OK, &err)) {
        const cJSON *trials = hone_json_get(params, "trials");
        fuzz_check(!trials || (hone_json_is_integer(trials) && trials->valuedouble >= 1), "the budget is %g trials",
                   trials->valuedouble);
    }
    cJSON_Delete(params);
}

static void run(struct fuzz_input input)
{
    static const char *const files[] = { "op.json", "k.cl", "h.h", "x.npy" };
    struct fuzz_path path = fuzz_write_parts(files, HONE_COUNT(files), input);
    struct hone_operation_extras extras = { 0 };
    struct hone_error err = { 0 };
    struct hone_operation *op = hone_operation_file_read_all(path.text, &extras, &err);
    fuzz_check(op || strstr(err.message, files[0]), "'%s' does not name the file", err.message);
    if (fuzz_accepts(op, &err)) {
        fuzz_check_operation(op);
        check_job(&extras.job, op);
    }
    hone_data_files_clear(&extras.data);

    struct hone_operation *space = hone_operation_file_read_space(path.text, &err);
    fuzz_check(space || !op, "the file can be tuned, but its space is refused: %s", err.message);
    if (fuzz_accepts(space, &err) && !op)
        fuzz_check_operation(space);
    hone_operation_free(space);
    hone_operation_free(op);
}

#define SHARED_WORDS                                                                                                   \
    "k.cl h.h x.npy -I -I. #include \"h.h\" <k.cl> #pragma once /* */ // \n----\n descr fortran_order True '<f4' "     \
    "'|b1' '>i8' (2,3) + - * / // % ** << == <= and or not in if else for [ ] ( ) , i min( max( sum( len( range( "     \
    "ceil_div( "

const struct fuzz_target fuzz_operation = {
    run, SHARED_WORDS
    "kind subkind name summary source source_text language native options shape tensors attributes let defines args "
    "launches reference tolerance command files flops divisibility params buckets tiles spaces constraints configs "
    "recording selections default requires suits competes that message absolute relative reduction dtype lanes value "
    "size access read_when fill expect storage offset specialisation random seed file blob values range ranges type "
    "bits tied_to dtypes layouts stands_for incidental kernel global local when build run check env time prefix unit "
    "text executable device kernel_type deterministic aiv_only read write read_write workspace constexpr specialised "
    "do_not_specialise power_of_two multiple group_ends int float bool string layout fp16 fp64 u8 int64 uint64 bf16 "
    "fp32:row fp16:column zN scalar gemm basic cache flush_mib unaligned x_dtype x_layout x_aligned ends_length "
    "device_type compute_units sizeof( capacity( n T { } {{ 06b05ab6733a618578af5f94892f3950 "
};

const struct fuzz_target fuzz_t1 = {
    run, SHARED_WORDS
    "ConfigurationSpace KernelSpecification General BenchmarkName Search Budget TuningParameters Conditions Name Type "
    "Values Default Expression Parameters Language OpenCL CUDA Vulkan KernelName KernelFile CompilerOptions GlobalSize "
    "LocalSize GlobalSizeType ProblemSize ProblemSize[0] ProblemSize[2] GridDivX GridDivY GridDivZ X Y Z Arguments "
    "ReferenceArguments Modifiers MemoryType Scalar Vector Local Symbol AccessType ReadOnly WriteOnly ReadWrite Output "
    "Size TypeSize FillType FillValue DataSource RandomSeed Constant Random Generator BinaryRaw Script TargetName "
    "ValidationMethod ValidationThreshold SideBySideComparison SideBySideRelativeComparison AbsoluteDifference "
    "BudgetValue TuningDuration ConfigurationCount ConfigurationFraction Attributes Value Deterministic brute_force "
    "time_limit max_fevals seed int uint float double bool string half uint64 int8 float4 double3 float16 custom "
    "block_size_x block_size_y block_size_z grid_size_x kernel_tuner WG gemm "
};
