// The base library's loads and stores of float32 registers from and to tensors of other types.
#pragma once

namespace standin {

// The casts between float32 and `T`, and for a byte also the one to half on the way.
template <class T>
void count_conversion() {
    constexpr int casts = std::is_same_v<T, float> ? 0 : sizeof(T) == 1 ? 2 : 1;
    count_vector(Weight::light, casts * REGISTER_BYTES, 0);
}

// Where lanes are not aligned, spreading or packing them takes an instruction of its own.
template <class T>
void count_unaligned_conversion() {
    if constexpr (sizeof(T) < sizeof(float)) count_vector(Weight::light, 2 * REGISTER_BYTES, 0);
}

}  // namespace standin

namespace ops {

using namespace AscendC;

constexpr Reg::CastTrait castTraitB162B32, castTraitB322B16, castTraitB322Int32,
    castTraitB322Int16, castTraitB162Int8;

template <class T>
void LoadOneTensorForDtypeT(T* from, Reg::RegTensor<float>& to, Reg::MaskReg, uint32_t offset) {
    Reg::LoadAlign(to, from + offset);
    standin::count_conversion<T>();
}

template <class T>
void LoadTwoTensorForDtypeT(T* from0, T* from1, Reg::RegTensor<float>& to0,
                            Reg::RegTensor<float>& to1, Reg::MaskReg mask0, Reg::MaskReg mask1,
                            uint32_t offset0, uint32_t offset1) {
    LoadOneTensorForDtypeT(from0, to0, mask0, offset0);
    LoadOneTensorForDtypeT(from1, to1, mask1, offset1);
}

template <class T>
void StoreOneTensorForDtypeT(T* to, Reg::RegTensor<float>&, Reg::MaskReg mask, uint32_t offset) {
    standin::count_conversion<T>();
    standin::store_register(to + offset, mask.leading / sizeof(float) * sizeof(T),
                            standin::BLOCK_BYTES);
}

template <class T>
void LoadUnAlignOneTensor(T*& from, Reg::RegTensor<float>& to, Reg::UnalignReg& held, Reg::MaskReg,
                          uint32_t stride) {
    Reg::LoadUnAlign(to, held, from, stride);
    standin::count_unaligned_conversion<T>();
}

template <class T>
void StoreUnAlignOneTensor(T*& to, Reg::RegTensor<float>& from, Reg::UnalignReg& held,
                           Reg::MaskReg, uint32_t count) {
    standin::count_unaligned_conversion<T>();
    Reg::StoreUnAlign(to, from, held, count);
}

}  // namespace ops
