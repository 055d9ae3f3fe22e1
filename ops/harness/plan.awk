# Turn the log of one call into a `plan=` line. `entry` is the function that was called.
# CANN logs in one way for an entry point that was written by hand, and in another for a generated
# one. AsdSip has a log of its own.

function number_after(words,    rest) {
    if (!match($0, words "[0-9]+")) return ""
    rest = substr($0, RSTART, RLENGTH)
    sub(/^.*[^0-9]/, "", rest)
    return rest
}

# The log has 32-bit words in decimal, and a plan has little-endian bytes.
function hex_of(text,    words, count, i, byte, word, hex) {
    count = split(text, words, " ")
    for (i = 1; i <= count; i++) {
        word = words[i] < 0 ? words[i] + 4294967296 : words[i]
        for (byte = 0; byte < 4; byte++) {
            hex = hex sprintf("%02x", word % 256)
            word = int(word / 256)
        }
    }
    return hex
}

# A call may launch other operators too, such as a cast or a copy. Their lines name them.
function is_own(    name) {
    if (!match($0, /OpName:\[[^]]*\]/)) return 1
    name = substr($0, RSTART + 8, RLENGTH - 9)
    return !sub(/^[A-Za-z0-9]*_[0-9]+_/, "", name) || index(name, type) == 1
}

BEGIN { type = entry; is_aclnn = sub(/^aclnn/, "", type) }
{ sub(/\r$/, "") }

/Get function handle by tiling key \[/ { next_key = number_after("tiling key .") }

# Long data is cut into lines, also in the middle of a number.
match($0, /PrintTilingData\[[0-9]+\]: /) {
    words = ($0 ~ /PrintTilingData\[0\]/ ? "" : words) substr($0, RSTART + RLENGTH)
}

# It follows its key and its data. A launch that clears the outputs comes first, so the last counts.
/Launch kernel engine type/ {
    if (is_own()) {
        blocks = number_after("(numBlocks|blockDim): ")
        key = next_key
        size = words
        sub(/^[^:]*: */, "", size)
        sub(/^.*data\(uint32_t\):/, "", words)
        data = hex_of(words)
        if (length(data) < 2 * size) data = ""  # a line was lost
    }
    next_key = words = ""
}

/TilingDataSize is / { next_size = number_after("TilingDataSize is ") }

$0 ~ "Launch (dynamic|static) kernel " type " task" {
    blocks = number_after("(numBlocks|blockDim) is ")
    key = number_after("tilingKey is ")
    data = ""
    wanted = next_size
}

# That log lacks the bytes, so they come from held_launch.cpp.
wanted && sub(/^.*held launch: /, "") {
    if (length($0) >= 2 * wanted) data = substr($0, 1, 2 * wanted)
    wanted = 0
}

!is_aclnn && /tiling ext info: blockDim / {
    blocks = number_after("blockDim ")
    key = number_after("tilingId ")
}

# AsdSip never logs its bytes. Sdot's follow from its block count, as its constants are a pair.
END {
    if (blocks == "") exit
    if (is_aclnn && data == "") data = "unknown"
    printf "plan=block_dim=%s", blocks
    if (key != "") printf " tiling_key=%s", key
    if (data != "") printf " tiling_data=%s", data
    printf "\n"
}
