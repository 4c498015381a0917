// Compares the logits of generated models on the GPU with those of ggml's CPU backend.
// If there is a second GPU, each model is also split over both, and compared with one.
// Usage: check FOLDER-OF-BACKENDS SCRATCH-FILE
#include "../checks/compare.h"
#include <ggml-backend.h>
#include <gguf.h>
#include <llama.h>

constexpr int kLayers = 2, kWidth = 256, kHidden = 512, kHeads = 4, kKeyHeads = 2, kWords = 128;
// ggml has other kernels for a long prompt, for a few tokens and for one.
constexpr int kBatches[] = {70, 4, 1};
constexpr int kProducts = 7 * kLayers + 1;

struct Variant {
    ggml_type weights, cache;
    llama_flash_attn_type attention;
    double error;
};

// Both backends round the input of a quantised product to 8 bits, each in its own way.
const double kQuantisedError = 0x1p-8 * std::sqrt(2 * kProducts);
const Variant kVariants[] = {
    // Nothing is rounded to less than fp32 here, so a small fault shows too.
    {GGML_TYPE_F32, GGML_TYPE_F32, LLAMA_FLASH_ATTN_TYPE_DISABLED,
     std::sqrt(kProducts * kHidden) * kFloatUnit},
    // Most cards sum these products in fp16.
    {GGML_TYPE_F16, GGML_TYPE_F16, LLAMA_FLASH_ATTN_TYPE_AUTO, std::sqrt(kHidden) * kHalfUnit},
    {GGML_TYPE_Q8_0, GGML_TYPE_F16, LLAMA_FLASH_ATTN_TYPE_AUTO, kQuantisedError},
    // These weights are unsigned until a minimum is taken off, so they multiply errors by two.
    {GGML_TYPE_Q4_K, GGML_TYPE_F16, LLAMA_FLASH_ATTN_TYPE_AUTO, 2 * kQuantisedError},
};

// Each product keeps the size of its input, so every layer has a large share in the logits.
// The models of llama.cpp's own generator have weights so small that the layers add little.
static void write_model(const char *path, ggml_type type) {
    gguf_context *file = gguf_init_empty();
    gguf_set_val_str(file, "general.architecture", "llama");
    gguf_set_val_str(file, "tokenizer.ggml.model", "none");
    gguf_set_val_u32(file, "llama.vocab_size", kWords);
    gguf_set_val_u32(file, "llama.context_length", 256);
    gguf_set_val_u32(file, "llama.block_count", kLayers);
    gguf_set_val_u32(file, "llama.embedding_length", kWidth);
    gguf_set_val_u32(file, "llama.feed_forward_length", kHidden);
    gguf_set_val_u32(file, "llama.attention.head_count", kHeads);
    gguf_set_val_u32(file, "llama.attention.head_count_kv", kKeyHeads);
    gguf_set_val_f32(file, "llama.attention.layer_norm_rms_epsilon", 1e-5);

    ggml_context *memory = ggml_init({16 << 20, nullptr, false});
    // A tensor of one row is the gain of a norm. The embeddings start with an rms of 1.
    const auto add = [&](const std::string &name, int inputs, int outputs = 1) {
        std::vector<float> values = uniform<float>(inputs * outputs);
        const int terms = name == "token_embd" ? 1 : inputs;
        for (float &value : values)
            value = outputs == 1 ? 1 + value / 2 : value * std::sqrt(3.0 / terms);
        ggml_tensor *tensor =
            ggml_new_tensor_2d(memory, outputs == 1 ? GGML_TYPE_F32 : type, inputs, outputs);
        ggml_quantize_chunk(tensor->type, values.data(), tensor->data, 0, outputs, inputs, nullptr);
        gguf_add_tensor(file, ggml_set_name(tensor, (name + ".weight").c_str()));
    };
    add("token_embd", kWidth, kWords);
    for (int layer = 0; layer < kLayers; ++layer) {
        const std::string block = "blk." + std::to_string(layer) + ".";
        add(block + "attn_norm", kWidth);
        add(block + "attn_q", kWidth, kWidth);
        add(block + "attn_k", kWidth, kWidth / kHeads * kKeyHeads);
        add(block + "attn_v", kWidth, kWidth / kHeads * kKeyHeads);
        add(block + "attn_output", kWidth, kWidth);
        add(block + "ffn_norm", kWidth);
        add(block + "ffn_gate", kWidth, kHidden);
        add(block + "ffn_up", kWidth, kHidden);
        add(block + "ffn_down", kHidden, kWidth);
    }
    add("output_norm", kWidth);
    add("output", kWidth, kWords);
    TRY(!gguf_write_to_file(file, path, false));
    gguf_free(file);
    ggml_free(memory);
}

// Returns the logits after each token of a fixed text. With no `gpus`, the CPU computes them all.
static std::vector<float> logits(const char *path, const Variant &variant,
                                 std::vector<ggml_backend_dev_t> gpus) {
    llama_model_params placement = llama_model_default_params();
    placement.n_gpu_layers = gpus.empty() ? 0 : -1;
    gpus.push_back(nullptr);
    placement.devices = gpus.data();
    llama_model *model = llama_model_load_from_file(path, placement);
    TRY(model == nullptr);
    llama_context_params settings = llama_context_default_params();
    settings.n_threads = settings.n_threads_batch = 1;
    settings.type_k = settings.type_v = variant.cache;
    settings.flash_attn_type = variant.attention;
    llama_context *context = llama_init_from_model(model, settings);
    TRY(context == nullptr);

    std::vector<float> all;
    int position = 0;
    for (const int count : kBatches) {
        std::vector<llama_token> tokens(count);
        std::vector<int8_t> wanted(count, true);
        for (llama_token &token : tokens)
            token = position++ * 37 % kWords;
        llama_batch batch = llama_batch_get_one(tokens.data(), count);
        batch.logits = wanted.data();
        TRY(llama_decode(context, batch));
        const float *first = llama_get_logits(context);
        all.insert(all.end(), first, first + count * kWords);
    }
    llama_free(context);
    llama_model_free(model);
    return all;
}

static void log_problems(ggml_log_level level, const char *text, void *) {
    if (level == GGML_LOG_LEVEL_WARN || level == GGML_LOG_LEVEL_ERROR)
        std::fputs(text, stderr);
}

int main(int count, char **arguments) {
    TRY(count != 3);
    const char *backends = arguments[1], *path = arguments[2];
    ggml_backend_load_all_from_path(backends);
    llama_log_set(log_problems, nullptr);
    ggml_backend_dev_t gpu = ggml_backend_dev_by_name("ROCm0");
    TRY(gpu == nullptr);
    bool is_right = true;
    for (const Variant &variant : kVariants) {
        write_model(path, variant.weights);
        const std::string name = ggml_type_name(variant.weights);
        const std::vector<float> on_one = logits(path, variant, {gpu});
        is_right &= matches(name, on_one, logits(path, variant, {}), variant.error);
        if (ggml_backend_dev_t second = ggml_backend_dev_by_name("ROCm1"))
            is_right &= matches(name + " on two cards", logits(path, variant, {gpu, second}),
                                on_one, variant.error);
    }
    return is_right ? 0 : 1;
}
