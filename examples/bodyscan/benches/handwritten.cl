// Back-projection by hand, in two forms. A work-item computes LAYERS voxels along z. Work-items are laid out in patches
// PATCH wide and 32 in all, so that those that run together read nearby bins. Nothing is checked or clamped.

#define STRING(text) #text
#define UNROLLED(count) _Pragma(STRING(unroll count))
#define ROUNDER 12582912.0f
#define ROUNDER_BITS 0x4b400000

static int3 first_voxel(int width) {
    int patch = get_global_id(0) / 32, item = get_global_id(0) % 32, across = width / PATCH;
    return (int3)(patch % across * PATCH + item % PATCH, patch / across * (32 / PATCH) + item / PATCH,
                  get_global_id(1) * LAYERS);
}

static void store(__global float* voxels, int3 at, int width, int height, const float2* sums) {
    UNROLLED(LAYERS) for (int layer = 0; layer < LAYERS; layer++)
        voxels[((at.z + layer) * height + at.y) * width + at.x] = fast_length(sums[layer]);
}

// The application's own method: profiles by squared range, with a packed line in each bin.
__kernel void squared_range(__global float* restrict voxels, int width, int height,
                            __global const uint2* restrict profiles, int bins,
                            __global const float4* restrict antennas, int count, float pitch, float first_square) {
    int3 at = first_voxel(width);
    float3 place = convert_float3(at) * pitch;
    float2 sums[LAYERS] = {0};
    UNROLLED(UNROLL) for (int antenna = 0; antenna < count; antenna++, profiles += bins) {
        float3 gap = place - antennas[antenna].xyz;
        float across = fma(gap.x, gap.x, fma(gap.y, gap.y, -first_square));
        UNROLLED(LAYERS) for (int layer = 0; layer < LAYERS; layer++) {
            float dz = gap.z + layer * pitch, square = fma(dz, dz, across);
            // The bits keep the compiler from cancelling the rounder.
            int rounded = as_int(square + ROUNDER);
            uint2 line = profiles[rounded - ROUNDER_BITS];
            sums[layer] += fma(as_float2(line << 16), (float2)(square - (as_float(rounded) - ROUNDER)), as_float2(line));
        }
    }
    store(voxels, at, width, height, sums);
}

// The usual method, on the hardware's approximate root, sine and cosine. Lengths are in samples of the envelopes, and
// each sample comes with its step to the next.
__kernel void native_trigonometry(__global float* restrict voxels, int width, int height,
                                  __global const float4* restrict envelopes, int samples,
                                  __global const float4* restrict antennas, int count, float pitch, float first_range,
                                  float carrier) {
    int3 at = first_voxel(width);
    float3 place = convert_float3(at) * pitch;
    float2 sums[LAYERS] = {0};
    UNROLLED(UNROLL) for (int antenna = 0; antenna < count; antenna++, envelopes += samples) {
        float3 gap = place - antennas[antenna].xyz;
        float across = fma(gap.x, gap.x, gap.y * gap.y);
        UNROLLED(LAYERS) for (int layer = 0; layer < LAYERS; layer++) {
            float dz = gap.z + layer * pitch, range = native_sqrt(fma(dz, dz, across));
            float sample = range - (first_range + 0.5f);
            int rounded = as_int(sample + ROUNDER);
            float4 line = envelopes[rounded - ROUNDER_BITS];
            float2 echo = fma(line.zw, (float2)(sample - (as_float(rounded) - ROUNDER)), line.xy);
            float cosine = native_cos(carrier * range), sine = native_sin(carrier * range);
            sums[layer] = fma(echo, (float2)(cosine), fma((float2)(-echo.y, echo.x), (float2)(sine), sums[layer]));
        }
    }
    store(voxels, at, width, height, sums);
}
