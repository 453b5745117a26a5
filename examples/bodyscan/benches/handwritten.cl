// Back-projection by hand, in three forms. A work-item computes LAYERS voxels along z. Work-items that run together
// should read nearby bins, so 32 make a patch PATCH wide, and 8 patches a square tile. Nothing is checked or clamped.

#define TILE 16
#define STRING(text) #text
#define UNROLLED(count) _Pragma(STRING(unroll count))
#define ROUNDER 12582912.0f
#define ROUNDER_BITS 0x4b400000

static int3 first_voxel(int width) {
    int tile = get_global_id(0) / 256, patch = get_global_id(0) / 32 % 8, item = get_global_id(0) % 32;
    int x = tile % (width / TILE) * TILE + patch % (TILE / PATCH) * PATCH + item % PATCH;
    int y = tile / (width / TILE) * TILE + patch / (TILE / PATCH) * (32 / PATCH) + item / PATCH;
    return (int3)(x, y, get_global_id(1) * LAYERS);
}

static void store(__global float* voxels, int3 at, int width, int height, int count, const float2* sums) {
    UNROLLED(LAYERS) for (int layer = 0; layer < LAYERS; layer++)
        voxels[((at.z + layer) * height + at.y) * width + at.x] = fast_length(sums[layer]) / count;
}

// A macro, because the row may be in global or in local memory. The bits keep the compiler from cancelling the rounder.
#define ADD_ECHOES(row, first_bin, antenna) {                                                                          \
    float3 gap = place - antenna.xyz;                                                                                  \
    float across = fma(gap.x, gap.x, fma(gap.y, gap.y, -first_square));                                                \
    UNROLLED(LAYERS) for (int layer = 0; layer < LAYERS; layer++) {                                                    \
        float dz = gap.z + layer * pitch, square = fma(dz, dz, across);                                                \
        int rounded = as_int(square + ROUNDER);                                                                        \
        uint2 line = row[rounded - (ROUNDER_BITS + first_bin)];                                                        \
        sums[layer] += fma(as_float2(line << 16), (float2)(square - (as_float(rounded) - ROUNDER)), as_float2(line));  \
    }                                                                                                                  \
}

// The application's own method: profiles by squared range, with a packed line in each bin.
__kernel void squared_range(__global float* restrict voxels, int width, int height,
                            __global const uint2* restrict profiles, int bins,
                            __global const float4* restrict antennas, int count, float pitch, float first_square) {
    int3 at = first_voxel(width);
    float3 place = convert_float3(at) * pitch;
    float2 sums[LAYERS] = {0};
    UNROLLED(UNROLL) for (int antenna = 0; antenna < count; antenna++, profiles += bins)
        ADD_ECHOES(profiles, 0, antennas[antenna])
    store(voxels, at, width, height, count, sums);
}

// The same through local memory. A work-group is a tile, and each of its patches fetches the bins that one antenna needs.
__kernel void local_memory(__global float* restrict voxels, int width, int height,
                           __global const uint2* restrict profiles, int bins,
                           __global const float4* restrict antennas, int count, float pitch, float first_square,
                           __local uint2* rows, int row_length) {
    __local float4 fetched[8];
    int3 at = first_voxel(width);
    int patch = get_local_id(0) / 32, item = get_local_id(0) % 32;
    float3 place = convert_float3(at) * pitch, low = convert_float3(at & (int3)(-TILE, -TILE, -1)) * pitch;
    float3 high = low + (float3)(TILE - 1, TILE - 1, LAYERS - 1) * pitch;
    float2 sums[LAYERS] = {0};
    for (int done = 0; done < count; done += 8) {
        float3 own = antennas[done + patch].xyz, near = own - clamp(own, low, high), far = max(own - low, high - own);
        int first = max((int)(dot(near, near) - first_square), 0);
        int last = min((int)(dot(far, far) - first_square) + 1, bins - 1);
        for (int bin = first + item; bin <= last; bin += 32)
            rows[patch * row_length + bin - first] = profiles[(done + patch) * bins + bin];
        if (item == 0) fetched[patch] = (float4)(own, first - patch * row_length);
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLLED(UNROLL) for (int slot = 0; slot < 8; slot++) {
            float4 antenna = fetched[slot];
            ADD_ECHOES(rows, (int)antenna.w, antenna)
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    store(voxels, at, width, height, count, sums);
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
    store(voxels, at, width, height, count, sums);
}
