// The reference machine in plain behavioural Verilog, as a speed peer: 400 one-bit cells,
// 512 A-units of 5 + 5 wires, 10 R-units of 513 16-bit registers, 16 lanes.
// It learns from +frames=N pictures, then prints its corrections, its cycles and its weights.
module reference_machine (input clk);
    localparam CELLS = 400, UNITS = 512, CLASSES = 10, LANES = 16, STEPS = 33, MOST = 60000;
    localparam LATCH = 0, ASSOCIATE = 1, SUM = 2, DECIDE = 3, UPDATE = 4;

    reg [CELLS-1:0] pictures [0:MOST-1];
    reg [3:0] labels [0:MOST-1];
    reg [8:0] wires [0:UNITS*10-1];
    reg signed [15:0] weights [0:CLASSES-1][0:STEPS*LANES-1];
    reg signed [31:0] sums [0:CLASSES-1];
    reg [CELLS-1:0] retina;
    reg [STEPS*LANES-1:0] x = 0;
    reg [LANES-1:0] lit;
    integer state = LATCH, frames, frame = 0, step = 0, label = 0, rival = 0;
    integer corrections = 0, cycles = 0, unit, lane, drive;

    initial begin
        $readmemh("pictures.hex", pictures);
        $readmemh("labels.hex", labels);
        $readmemh("wires.hex", wires);
        if (!$value$plusargs("frames=%d", frames)) frames = MOST;
        for (unit = 0; unit < CLASSES; unit++)
            for (lane = 0; lane < STEPS * LANES; lane++) weights[unit][lane] = 0;
    end

    always @(posedge clk) begin
        cycles <= cycles + 1;
        case (state)
            LATCH: begin
                if (frame == frames) begin
                    $display("%0d %0d", corrections, cycles);
                    for (unit = 0; unit < CLASSES; unit++)
                        for (lane = 0; lane <= UNITS; lane++) $display("%0d", weights[unit][lane]);
                    $finish;
                end
                retina <= pictures[frame];
                label <= labels[frame];
                frame <= frame + 1;
                state <= ASSOCIATE;
            end
            ASSOCIATE: begin
                for (unit = 0; unit < UNITS; unit++) begin
                    drive = 0;
                    for (lane = 0; lane < 5; lane++)
                        drive = drive + retina[wires[unit*10+lane]] - retina[wires[unit*10+5+lane]];
                    x[unit] = drive >= 1;
                end
                x[UNITS] = 1;
                for (unit = 0; unit < CLASSES; unit++) sums[unit] = 0;
                state <= SUM;
            end
            SUM: begin
                lit = x[step*LANES +: LANES];
                for (unit = 0; unit < CLASSES; unit++)
                    for (lane = 0; lane < LANES; lane++)
                        sums[unit] = sums[unit] + weights[unit][step*LANES+lane] * $signed({1'b0, lit[lane]});
                step <= step == STEPS - 1 ? 0 : step + 1;
                if (step == STEPS - 1) state <= DECIDE;
            end
            DECIDE: begin
                rival = label == 0;
                for (unit = 0; unit < CLASSES; unit++)
                    if (unit != label && sums[unit] > sums[rival]) rival = unit;
                if (sums[rival] >= sums[label]) corrections <= corrections + 1;
                state <= sums[rival] >= sums[label] ? UPDATE : LATCH;
            end
            UPDATE: begin
                lit = x[step*LANES +: LANES];
                for (lane = step * LANES; lane < (step + 1) * LANES; lane++) begin
                    weights[label][lane] += lit[lane%LANES] & (weights[label][lane] != 32767);
                    weights[rival][lane] -= lit[lane%LANES] & (weights[rival][lane] != -32768);
                end
                step <= step == STEPS - 1 ? 0 : step + 1;
                if (step == STEPS - 1) state <= LATCH;
            end
        endcase
    end
endmodule

module bench;
    reg clk = 0;
    always #1 clk = !clk;
    reference_machine machine (clk);
endmodule
