"""SPIR-V that no compiler of OpenCL C writes, against Python's own integers."""

import random
import unittest
import warnings

import numpy as np
import pyopencl as cl

from on_device import context, run
from spirv_text import BITS, assemble, build, kernel, type_name

ITEMS = 16
numbers = random.Random(5)


def operands(element, width=1, below=None):
    """A row for each work-item. A vector of three takes the room of four."""
    bits = BITS[element]
    edges = [0, 1, 2 ** bits - 1, 2 ** (bits - 1), 2 ** (bits - 1) - 1]
    values = [numbers.randrange(below) if below else numbers.choice([numbers.getrandbits(bits), numbers.choice(edges)])
              for _ in range(ITEMS * (4 if width == 3 else width))]
    return np.array(values, f"uint{bits}").reshape(ITEMS, -1)


def signed(value, bits):
    return value - (value >> (bits - 1) << bits)


def launch(program, name, *arrays):
    return run(cl.Kernel(program, name), (ITEMS,), *arrays)


class Instructions(unittest.TestCase):
    def assert_elements(self, got, function, inputs, width):
        wanted = np.frompyfunc(function, len(inputs), 1)(*(each[:, :width].astype(object) for each in inputs))
        self.assertEqual(got[:, :width].tolist(), (wanted % 2 ** (8 * got.itemsize)).tolist())

    def test_versions_and_extensions_are_advertised(self):
        device = context.devices[0]
        self.assertEqual(device.il_version.split(), [f"SPIR-V_1.{minor}" for minor in range(5)])
        self.assertLessEqual({"cl_khr_spirv_linkonce_odr", "cl_khr_spirv_no_integer_wrap_decoration",
                              "cl_khr_expect_assume"}, set(device.extensions.split()))

    def test_carries_and_wide_products(self):
        whole = {"IAddCarry": lambda x, y, bits: x + y,
                 "ISubBorrow": lambda x, y, bits: (x - y) % 2 ** bits + ((x < y) << bits),
                 "UMulExtended": lambda x, y, bits: x * y,
                 "SMulExtended": lambda x, y, bits: signed(x, bits) * signed(y, bits)}
        shapes = [("uchar", 3), ("ushort", 2), ("uint", 1), ("ulong", 1), ("ulong", 2)]
        kernels, types = [], []
        for element, width in shapes:
            kind = type_name(element, width)
            types.append(f"{kind}_pair = OpTypeStruct {kind} {kind}")
            body = "".join(f"${name} = Op{name} {kind}_pair $x $y\n" + "".join(
                f"${name}_{half} = OpCompositeExtract {kind} ${name} {half}\nOpStore ${name}{half}_at ${name}_{half}\n"
                for half in range(2)) for name in whole)
            kernels.append(kernel(kind[1:], body, x=kind, y=kind, **{f"{n}{h}": kind for n in whole for h in range(2)}))
        program = build(*kernels, types="\n".join(types), version="1.0")
        for element, width in shapes:
            x, y, *results = [operands(element, width) for _ in range(10)]
            launch(program, type_name(element, width)[1:], x, y, *results)
            bits = BITS[element]
            for index, result in enumerate(results):
                name, half = list(whole)[index // 2], index % 2
                with self.subTest(name=name, element=element, width=width, half=half):
                    self.assert_elements(result, lambda a, b: whole[name](a, b, bits) >> (half * bits), [x, y], width)

    def test_shifts_of_mixed_widths(self):
        for element, count, width in [("ulong", "uchar", 1), ("uchar", "uint", 4), ("uint", "ulong", 3)]:
            kind, bits = type_name(element, width), BITS[element]
            shifts = {"LeftLogical": lambda x, n: x << n, "RightLogical": lambda x, n: x >> n,
                      "RightArithmetic": lambda x, n: signed(x, bits) >> n}
            body = "".join(f"${name}_value = OpShift{name} {kind} $x $n\nOpStore ${name}_at ${name}_value\n"
                           for name in shifts)
            program = build(kernel("k", body, x=kind, n=type_name(count, width), **dict.fromkeys(shifts, kind)))
            x, *results = [operands(element, width) for _ in range(4)]
            counts = operands(count, width, below=bits)
            launch(program, "k", x, counts, *results)
            for result, shift in zip(results, shifts.values()):
                self.assert_elements(result, shift, [x, counts], width)

    def test_operations_on_specialisation_constants(self):
        program = build(kernel("k", "OpStore $out_at %all", out="%ulong8"), types="""
            %big = OpSpecConstant %ulong 0x100000001
            %byte = OpSpecConstant %uchar 0xF9
            %bytes = OpSpecConstantComposite %uchar2 %byte %byte
            %shifted = OpSpecConstantOp %ulong ShiftLeftLogical %big %three
            %widened = OpSpecConstantOp %ulong UConvert %byte
            %signs = OpSpecConstantOp %ulong2 SConvert %bytes
            %negative = OpSpecConstantOp %ulong CompositeExtract %signs 1
            %modulus = OpSpecConstantOp %ulong SMod %negative %widened
            %real = OpSpecConstantOp %float ConvertSToF %negative
            %square = OpSpecConstantOp %float FMul %real %real
            %whole = OpSpecConstantOp %ulong ConvertFToU %square
            %less = OpSpecConstantOp %bool SLessThan %negative %big
            %chosen = OpSpecConstantOp %ulong Select %less %whole %big
            %all = OpSpecConstantComposite %ulong8 %shifted %widened %negative %modulus %whole %chosen %big %big""")
        self.assertEqual(launch(program, "k", operands("ulong", 8))[0, :6].tolist(),
                         [0x800000008, 249, 2 ** 64 - 7, 242, 49, 49])

    def test_conversions_of_constants_round_and_saturate_as_decorated(self):
        program = build(kernel("k", "OpStore $out_at %all", out="%uchar4"), types="""
            %large = OpSpecConstant %uint 300
            %real = OpSpecConstant %float 2.5
            %pair = OpSpecConstantComposite %uint2 %one %large
            %swapped = OpSpecConstantOp %uint2 VectorShuffle %pair %pair 3 0
            %changed = OpSpecConstantOp %uint2 CompositeInsert %three %swapped 1
            %first = OpSpecConstantOp %uint CompositeExtract %changed 0
            %clamped = OpSpecConstantOp %uchar UConvert %first
            %wrapped = OpSpecConstantOp %uchar UConvert %first
            %up = OpSpecConstantOp %uchar ConvertFToS %real
            %down = OpSpecConstantOp %uchar ConvertFToS %real
            %all = OpSpecConstantComposite %uchar4 %clamped %wrapped %up %down""",
                        decorations="OpDecorate %clamped SaturatedConversion\nOpDecorate %up FPRoundingMode RTP")
        self.assertEqual(launch(program, "k", operands("uchar", 4))[0].tolist(), [255, 44, 3, 2])

    def test_bit_instructions_of_mixed_widths(self):
        program = build(kernel("k", """
            $count = OpBitCount %uchar $x
            $field = OpBitFieldUExtract %ulong $x $out $index
            OpStore $out_at $count
            OpStore $x_at $field""", out="%uchar", x="%ulong"),
                        capabilities="BitInstructions", extensions="SPV_KHR_bit_instructions")
        offsets, x = operands("uchar", below=48), operands("ulong")
        counts, fields = offsets.copy(), x.copy()
        launch(program, "k", counts, fields)
        self.assert_elements(counts, int.bit_count, [x], 1)
        self.assert_elements(fields, lambda a, at, n: (a >> at) % 2 ** n, [x, offsets, np.arange(ITEMS)[:, None]], 1)

    def test_size_of(self):
        sizes = {"%uchar": 1, "%uint3": 16, "%ulong16": 128, "%record": 32, "%records": 96}
        body = "\n".join(f"$size{index} = OpSizeOf %uint %null{index}" for index in range(len(sizes)))
        body += "\n$all = OpCompositeConstruct %uint8 $size0 $size1 $size2 $size3 $size4 %zero %zero $own"
        body += "\nOpStore $out_at $all"
        types = "%record = OpTypeStruct %uchar %uint3\n%records = OpTypeArray %record %three\n" + "\n".join(
            f"%pointer{index} = OpTypePointer Workgroup {kind}\n%null{index} = OpConstantNull %pointer{index}"
            for index, kind in enumerate(sizes))
        program = build(kernel("k", "$own = OpSizeOf %uint $out_at\n" + body, out="%uint8"), types=types, version="1.1")
        self.assertEqual(launch(program, "k", operands("uint", 8))[0].tolist(), [*sizes.values(), 0, 0, 32])

    def test_a_vector_from_vectors_and_scalars(self):
        program = build(kernel("k", "$all = OpCompositeConstruct %uint8 $a %three $b $c $a\nOpStore $out_at $all",
                               out="%uint8", a="%uint2", b="%uint", c="%uint2"), version="1.0")
        a, b, c = operands("uint", 2), operands("uint"), operands("uint", 2)
        self.assertEqual(launch(program, "k", operands("uint", 8), a, b, c).tolist(),
                         np.hstack([a, np.full_like(b, 3), b, c, a]).tolist())

    def test_a_phi_with_two_edges_from_one_block(self):
        program = build(kernel("k", """
            OpSwitch $x $other 1 $join 2 $join
            $other = OpLabel
            $any = OpIEqual %bool $x %zero
            OpBranchConditional $any $join $join
            $join = OpLabel
            $y = OpPhi %uint %three $start $x $other
            OpStore $x_at $y""", x="%uint"), version="1.0")
        x = operands("uint", below=6)
        self.assert_elements(launch(program, "k", x.copy()), lambda a: 3 if a in (1, 2) else a, [x], 1)

    def test_the_instructions_of_version_1_4(self):
        program = build(kernel("k", """
            $pair = OpCompositeConstruct %pair $x $y
            $swapped = OpCompositeConstruct %pair $y $x
            $less = OpULessThan %bool $x $y
            $sorted = OpSelect %pair $less $pair $swapped
            $copy = OpCopyLogical %twin $sorted
            $least = OpCompositeExtract %uint $copy 0
            $distance = OpPtrDiff %uint $y_at $y_base
            $first = OpPtrEqual %bool $y_at $y_base
            $mark = OpSelect %uint $first %three %zero
            $sum = OpIAdd %uint $distance $mark
            OpStore $y_at $least
            OpCopyMemory $x_at $y_at
            OpStore $y_at $sum""", x="%uint", y="%uint"), decorations="OpDecorate %k_sum NoSignedWrap",
                        types="%pair = OpTypeStruct %uint %uint\n%twin = OpTypeStruct %uint %uint")
        x, y = operands("uint"), operands("uint")
        least = np.minimum(x, y)
        self.assertEqual(launch(program, "k", x, y).tolist(), least.tolist())
        self.assertEqual(y.ravel().tolist(), [3, *range(1, ITEMS)])

    def test_expect_and_assume(self):
        program = build(kernel("k", """
            $small = OpULessThan %bool $n %three
            OpAssumeTrueKHR $small
            $vector = OpExpectKHR %uint4 $x %none
            $scalar = OpExpectKHR %uint $n %one
            $result = OpCompositeInsert %uint4 $scalar $vector 3
            OpStore $x_at $result""", x="%uint4", n="%uint"), types="%none = OpConstantNull %uint4",
                        capabilities="ExpectAssumeKHR", extensions="SPV_KHR_expect_assume", version="1.0")
        x, n = operands("uint", 4), operands("uint", below=3)
        self.assertEqual(launch(program, "k", x.copy(), n).tolist(), np.hstack([x[:, :3], n]).tolist())

    def test_dot_products(self):
        forms = [(signs, saturates) for signs in ["S", "U", "SU"] for saturates in [False, True]]
        body = "$xs = OpBitcast %uchar4 $x\n$ys = OpBitcast %uchar4 $y\n"
        for index, (signs, saturates) in enumerate(forms):
            name, last = (f"Op{signs}DotAccSatKHR", "$sum") if saturates else (f"Op{signs}DotKHR", "")
            body += f"""$packed{index} = {name} %uint $x $y {last} PackedVectorFormat4x8BitKHR
                        $split{index} = {name} %uint $xs $ys {last}
                        $both{index} = OpCompositeConstruct %uint2 $packed{index} $split{index}
                        OpStore $out{index}_at $both{index}\n"""
        program = build(kernel("k", body, x="%uint", y="%uint", sum="%uint", **{f"out{i}": "%uint2" for i in range(6)}),
                        capabilities="DotProductKHR DotProductInput4x8BitKHR DotProductInput4x8BitPackedKHR",
                        extensions="SPV_KHR_integer_dot_product")
        x, y, start = operands("uint"), operands("uint"), operands("uint")
        results = [operands("uint", 2) for _ in forms]
        launch(program, "k", x, y, start, *results)
        for (signs, saturates), result in zip(forms, results):
            total = (x.view("u1" if signs == "U" else "i1").astype(int) * y.view("i1" if signs == "S" else "u1")).sum(1)
            if saturates:
                limits = np.iinfo("u4" if signs == "U" else "i4")
                total = np.clip(total + start.view(limits.dtype).ravel(), limits.min, limits.max)
            self.assertEqual(result.T.tolist(), [(total % 2 ** 32).tolist()] * 2, (signs, saturates))

    def test_debug_names_do_not_decide_what_a_function_is(self):
        labels = ["helper", "helper", "k", "_Z3clzj", "_Z13get_global_idj", "llvm.ctpop.i32", "printf",
                  "spirv.llvm_bswap_i32"]
        functions = "".join(f"""
            %f{index} = OpFunction %uint None %unary
            %in{index} = OpFunctionParameter %uint
            %start{index} = OpLabel
            %times{index} = OpIMul %uint %in{index} %three
            %out{index} = OpIAdd %uint %times{index} %add{index}
            OpReturnValue %out{index}
            OpFunctionEnd""" for index in range(len(labels)))
        calls = "".join(f"$x{index + 1} = OpFunctionCall %uint %f{index} $x{index}\n" for index in range(len(labels)))
        program = build(kernel("k", calls + f"OpStore $x0_at $x{len(labels)}", x0="%uint"), functions=functions,
                        names="".join(f'OpName %f{index} "{label}"\n' for index, label in enumerate(labels)),
                        types="%unary = OpTypeFunction %uint %uint\n" + "".join(
                            f"%add{index} = OpConstant %uint {index + 10}\n" for index in range(len(labels))))
        x = operands("uint")
        wanted = x.copy()
        for index in range(len(labels)):
            wanted = wanted * np.uint32(3) + np.uint32(index + 10)
        self.assertEqual(launch(program, "k", x).tolist(), wanted.tolist())

    def test_units_may_each_define_a_link_once_function(self):
        def unit(name):
            module = assemble(kernel(name, "$y = OpFunctionCall %uint %shared $x\nOpStore $x_at $y", x="%uint"),
                              extensions="SPV_KHR_linkonce_odr", types="%unary = OpTypeFunction %uint %uint",
                              decorations='OpDecorate %shared LinkageAttributes "shared" LinkOnceODR', functions="""
                %shared = OpFunction %uint None %unary
                %in = OpFunctionParameter %uint
                %entry = OpLabel
                %out = OpNot %uint %in
                OpReturnValue %out
                OpFunctionEnd""")
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # PyOpenCL regrets that it cannot cache it
                return cl.Program(context, module).compile()

        program = cl.link_program(context, [unit("first"), unit("second")])
        x = operands("uint")
        for name in ["first", "second"]:
            self.assertEqual(launch(program, name, x.copy()).tolist(), (~x).tolist())


if __name__ == "__main__":
    unittest.main()
