BEGIN TRANSACTION;
CREATE TABLE `message` (
          `id` text PRIMARY KEY,
          `session_id` text NOT NULL,
          `time_created` integer NOT NULL,
          `time_updated` integer NOT NULL,
          `data` text NOT NULL,
          CONSTRAINT `fk_message_session_id_session_id_fk` FOREIGN KEY (`session_id`) REFERENCES `session`(`id`) ON DELETE CASCADE
        );
INSERT INTO "message" VALUES('msg_2cb65783f001YaKQ3Kmd6S4gBi','ses_d349a87f4ffeIbU5VWPrOtk2n0',1798708754495,1798708755476,'{"role":"user","time":{"created":1798708754495},"agent":"build","model":{"providerID":"scripted","modelID":"main"},"summary":{"diffs":[]}}');
INSERT INTO "message" VALUES('msg_2cb657865001QzIR7g6LZBzNWD','ses_d349a87f4ffeIbU5VWPrOtk2n0',1798708754533,1798708755039,'{"parentID":"msg_2cb65783f001YaKQ3Kmd6S4gBi","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/home/user/work","root":"/"},"cost":0.00048,"tokens":{"total":120,"input":60,"output":15,"reasoning":5,"cache":{"write":0,"read":40}},"modelID":"main","providerID":"scripted","time":{"created":1798708754533,"completed":1798708755038},"finish":"tool-calls"}');
INSERT INTO "message" VALUES('msg_2cb657a63001evZK7u5ili5gAG','ses_d349a87f4ffeIbU5VWPrOtk2n0',1798708755043,1798708755126,'{"parentID":"msg_2cb65783f001YaKQ3Kmd6S4gBi","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/home/user/work","root":"/"},"cost":0.00048,"tokens":{"total":120,"input":60,"output":15,"reasoning":5,"cache":{"write":0,"read":40}},"modelID":"main","providerID":"scripted","time":{"created":1798708755043,"completed":1798708755124},"finish":"tool-calls"}');
INSERT INTO "message" VALUES('msg_2cb657aba0017g804MohTBT67g','ses_d349a87f4ffeIbU5VWPrOtk2n0',1798708755130,1798708755207,'{"parentID":"msg_2cb65783f001YaKQ3Kmd6S4gBi","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/home/user/work","root":"/"},"cost":0.00048,"tokens":{"total":120,"input":60,"output":15,"reasoning":5,"cache":{"write":0,"read":40}},"modelID":"main","providerID":"scripted","time":{"created":1798708755130,"completed":1798708755206},"finish":"tool-calls"}');
INSERT INTO "message" VALUES('msg_2cb657b0b0016wTI1Djhkdkccl','ses_d349a87f4ffeIbU5VWPrOtk2n0',1798708755211,1798708755282,'{"parentID":"msg_2cb65783f001YaKQ3Kmd6S4gBi","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/home/user/work","root":"/"},"cost":0.00048,"tokens":{"total":120,"input":60,"output":15,"reasoning":5,"cache":{"write":0,"read":40}},"modelID":"main","providerID":"scripted","time":{"created":1798708755211,"completed":1798708755281},"finish":"tool-calls"}');
INSERT INTO "message" VALUES('msg_2cb657b56001QvC5bdQ1HdzHvA','ses_d349a87f4ffeIbU5VWPrOtk2n0',1798708755286,1798708755441,'{"parentID":"msg_2cb65783f001YaKQ3Kmd6S4gBi","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/home/user/work","root":"/"},"cost":0.00048,"tokens":{"total":120,"input":60,"output":15,"reasoning":5,"cache":{"write":0,"read":40}},"modelID":"main","providerID":"scripted","time":{"created":1798708755286,"completed":1798708755439},"finish":"tool-calls"}');
INSERT INTO "message" VALUES('msg_2cb657b8f001oiM4oilNeLsTwV','ses_d349a847bffeghN5Hc4h5fU238',1798708755344,1798708755466,'{"role":"user","time":{"created":1798708755344},"agent":"general","model":{"providerID":"scripted","modelID":"main"},"summary":{"diffs":[]}}');
INSERT INTO "message" VALUES('msg_2cb657baa00126RZPX6s6AHMc0','ses_d349a847bffeghN5Hc4h5fU238',1798708755370,1798708755419,'{"parentID":"msg_2cb657b8f001oiM4oilNeLsTwV","role":"assistant","mode":"general","agent":"general","path":{"cwd":"/home/user/work","root":"/"},"cost":0.00048,"tokens":{"total":120,"input":60,"output":15,"reasoning":5,"cache":{"write":0,"read":40}},"modelID":"main","providerID":"scripted","time":{"created":1798708755370,"completed":1798708755418},"finish":"stop"}');
INSERT INTO "message" VALUES('msg_2cb657bf6001P5Fo9bjKom0cke','ses_d349a87f4ffeIbU5VWPrOtk2n0',1798708755446,1798708755512,'{"parentID":"msg_2cb65783f001YaKQ3Kmd6S4gBi","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/home/user/work","root":"/"},"cost":0.00048,"tokens":{"total":120,"input":60,"output":15,"reasoning":5,"cache":{"write":0,"read":40}},"modelID":"main","providerID":"scripted","time":{"created":1798708755446,"completed":1798708755511},"finish":"stop"}');
INSERT INTO "message" VALUES('msg_2cb658bc20018Ra3d08AtAck34','ses_d349a7465ffeKSVuiJe1k1xFL9',1798708759490,1798708760071,'{"role":"user","time":{"created":1798708759490},"agent":"build","model":{"providerID":"scripted","modelID":"main"},"summary":{"diffs":[]}}');
INSERT INTO "message" VALUES('msg_2cb658bea001kEc72pLvsZhCch','ses_d349a7465ffeKSVuiJe1k1xFL9',1798708759530,1798708759990,'{"parentID":"msg_2cb658bc20018Ra3d08AtAck34","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/home/user/work","root":"/"},"cost":0.00048,"tokens":{"total":120,"input":60,"output":15,"reasoning":5,"cache":{"write":0,"read":40}},"modelID":"main","providerID":"scripted","time":{"created":1798708759530,"completed":1798708759984},"finish":"stop"}');
INSERT INTO "message" VALUES('msg_2cb658efc001Q0kNvCpvMf6EEA','ses_d349a7465ffeKSVuiJe1k1xFL9',1798708760316,1798708760325,'{"time":{"created":1798708760316},"role":"user","agent":"build","model":{"providerID":"scripted","modelID":"main"}}');
INSERT INTO "message" VALUES('msg_2cb658f12001l5VvHbh9Iwhqbe','ses_d349a7465ffeKSVuiJe1k1xFL9',1798708760339,1798708760490,'{"parentID":"msg_2cb658efc001Q0kNvCpvMf6EEA","mode":"build","agent":"build","cost":0,"path":{"cwd":"/home/user/work","root":"/"},"time":{"created":1798708760339,"completed":1798708760487},"role":"assistant","tokens":{"input":0,"output":0,"reasoning":0,"cache":{"read":0,"write":0}},"modelID":"main","providerID":"scripted"}');
INSERT INTO "message" VALUES('msg_2cb659091001jzlzO6kw2i8mbu','ses_d349a7465ffeKSVuiJe1k1xFL9',1798708760721,1798708760840,'{"role":"user","model":{"providerID":"scripted","modelID":"main"},"agent":"build","time":{"created":1798708760721},"summary":{"diffs":[]}}');
INSERT INTO "message" VALUES('msg_2cb6590a4001rkqYeAdPjEi6Q9','ses_d349a7465ffeKSVuiJe1k1xFL9',1798708760740,1798708760814,'{"role":"assistant","parentID":"msg_2cb659091001jzlzO6kw2i8mbu","mode":"compaction","agent":"compaction","summary":true,"path":{"cwd":"/home/user/work","root":"/"},"cost":0.00048,"tokens":{"total":120,"input":60,"output":15,"reasoning":5,"cache":{"write":0,"read":40}},"modelID":"main","providerID":"scripted","time":{"created":1798708760740,"completed":1798708760811},"finish":"stop"}');
INSERT INTO "message" VALUES('msg_2cb6591c0001mNSvZrtk9fs9t2','ses_d349a7465ffeKSVuiJe1k1xFL9',1798708761024,1798708761122,'{"role":"user","time":{"created":1798708761024},"agent":"build","model":{"providerID":"scripted","modelID":"main"},"summary":{"diffs":[]}}');
INSERT INTO "message" VALUES('msg_2cb6591d3001Xf9PITL6nHAb7f','ses_d349a7465ffeKSVuiJe1k1xFL9',1798708761043,1798708761104,'{"parentID":"msg_2cb6591c0001mNSvZrtk9fs9t2","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/home/user/work","root":"/"},"cost":0.00048,"tokens":{"total":120,"input":60,"output":15,"reasoning":5,"cache":{"write":0,"read":40}},"modelID":"main","providerID":"scripted","time":{"created":1798708761043,"completed":1798708761102},"finish":"stop"}');
INSERT INTO "message" VALUES('msg_2cb65927e001xwy8wzq0CozEZD','ses_d349a7465ffeKSVuiJe1k1xFL9',1798708761214,1798708761321,'{"role":"user","time":{"created":1798708761214},"agent":"build","model":{"providerID":"scripted","modelID":"main"},"summary":{"diffs":[]}}');
INSERT INTO "message" VALUES('msg_2cb659291001i35uqN4HlAoOgj','ses_d349a7465ffeKSVuiJe1k1xFL9',1798708761234,1798708761305,'{"parentID":"msg_2cb65927e001xwy8wzq0CozEZD","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/home/user/work","root":"/"},"cost":0.00048,"tokens":{"total":120,"input":60,"output":15,"reasoning":5,"cache":{"write":0,"read":40}},"modelID":"main","providerID":"scripted","time":{"created":1798708761234,"completed":1798708761303},"finish":"stop"}');
CREATE TABLE `part` (
          `id` text PRIMARY KEY,
          `message_id` text NOT NULL,
          `session_id` text NOT NULL,
          `time_created` integer NOT NULL,
          `time_updated` integer NOT NULL,
          `data` text NOT NULL,
          CONSTRAINT `fk_part_message_id_message_id_fk` FOREIGN KEY (`message_id`) REFERENCES `message`(`id`) ON DELETE CASCADE
        );
INSERT INTO "part" VALUES('prt_2cb657847001VQw60zFat5FKZS','msg_2cb65783f001YaKQ3Kmd6S4gBi','ses_d349a87f4ffeIbU5VWPrOtk2n0',1798708754508,1798708754510,'{"type":"text","text":"Use the tools."}');
INSERT INTO "part" VALUES('prt_2cb657996001bYWpITHg5FDzpX','msg_2cb657865001QzIR7g6LZBzNWD','ses_d349a87f4ffeIbU5VWPrOtk2n0',1798708754839,1798708754842,'{"type":"step-start"}');
INSERT INTO "part" VALUES('prt_2cb65799d001Ru4PQqA5kgrsPB','msg_2cb657865001QzIR7g6LZBzNWD','ses_d349a87f4ffeIbU5VWPrOtk2n0',1798708754846,1798708754854,'{"type":"reasoning","text":"hm","time":{"start":1798708754845,"end":1798708754852}}');
INSERT INTO "part" VALUES('prt_2cb6579a9001biVOamt6nG2JSI','msg_2cb657865001QzIR7g6LZBzNWD','ses_d349a87f4ffeIbU5VWPrOtk2n0',1798708754857,1798708754893,'{"type":"text","text":"Looking.","time":{"start":1798708754857,"end":1798708754890}}');
INSERT INTO "part" VALUES('prt_2cb6579b00012J7ZO2qqcPstJo','msg_2cb657865001QzIR7g6LZBzNWD','ses_d349a87f4ffeIbU5VWPrOtk2n0',1798708754865,1798708755022,'{"type":"tool","tool":"bash","callID":"call_3","state":{"status":"completed","input":{"command":"echo out; exit 3","description":"Run it"},"output":"out\n","metadata":{"output":"out\n","exit":3,"truncated":false},"title":"echo out; exit 3","time":{"start":1798708754881,"end":1798708755021}}}');
INSERT INTO "part" VALUES('prt_2cb657a54001Jk28DLtr2cjCp7','msg_2cb657865001QzIR7g6LZBzNWD','ses_d349a87f4ffeIbU5VWPrOtk2n0',1798708755028,1798708755030,'{"reason":"tool-calls","type":"step-finish","tokens":{"total":120,"input":60,"output":15,"reasoning":5,"cache":{"write":0,"read":40}},"cost":0.00048}');
INSERT INTO "part" VALUES('prt_2cb657a8c001AoGUo1ilITGYqT','msg_2cb657a63001evZK7u5ili5gAG','ses_d349a87f4ffeIbU5VWPrOtk2n0',1798708755084,1798708755087,'{"type":"step-start"}');
INSERT INTO "part" VALUES('prt_2cb657a92001pg7TVlEg4XSdbq','msg_2cb657a63001evZK7u5ili5gAG','ses_d349a87f4ffeIbU5VWPrOtk2n0',1798708755090,1798708755114,'{"type":"tool","tool":"write","callID":"call_5","state":{"status":"completed","input":{"filePath":"/home/user/work/a.txt","content":"one\n"},"output":"Wrote file successfully.","metadata":{"diagnostics":{},"filepath":"/home/user/work/a.txt","exists":false,"truncated":false},"title":"home/user/work/a.txt","time":{"start":1798708755099,"end":1798708755112}}}');
INSERT INTO "part" VALUES('prt_2cb657aac001UCVuCHSGyrPiXW','msg_2cb657a63001evZK7u5ili5gAG','ses_d349a87f4ffeIbU5VWPrOtk2n0',1798708755117,1798708755118,'{"reason":"tool-calls","type":"step-finish","tokens":{"total":120,"input":60,"output":15,"reasoning":5,"cache":{"write":0,"read":40}},"cost":0.00048}');
INSERT INTO "part" VALUES('prt_2cb657adb001DkTwmrq3sOkbEI','msg_2cb657aba0017g804MohTBT67g','ses_d349a87f4ffeIbU5VWPrOtk2n0',1798708755163,1798708755166,'{"type":"step-start"}');
INSERT INTO "part" VALUES('prt_2cb657ae1001v0LqUWAWnec1WE','msg_2cb657aba0017g804MohTBT67g','ses_d349a87f4ffeIbU5VWPrOtk2n0',1798708755170,1798708755196,'{"type":"tool","tool":"edit","callID":"call_7","state":{"status":"completed","input":{"filePath":"/home/user/work/a.txt","oldString":"one","newString":"two"},"output":"Edit applied successfully.","metadata":{"diagnostics":{},"diff":"Index: /home/user/work/a.txt\n===================================================================\n--- /home/user/work/a.txt\n+++ /home/user/work/a.txt\n@@ -1,1 +1,1 @@\n-one\n+two\n","filediff":{"file":"/home/user/work/a.txt","patch":"Index: /home/user/work/a.txt\n===================================================================\n--- /home/user/work/a.txt\n+++ /home/user/work/a.txt\n@@ -1,1 +1,1 @@\n-one\n+two\n","additions":1,"deletions":1},"truncated":false},"title":"home/user/work/a.txt","time":{"start":1798708755181,"end":1798708755195}}}');
INSERT INTO "part" VALUES('prt_2cb657aff001AELLED38o3k0f0','msg_2cb657aba0017g804MohTBT67g','ses_d349a87f4ffeIbU5VWPrOtk2n0',1798708755199,1798708755201,'{"reason":"tool-calls","type":"step-finish","tokens":{"total":120,"input":60,"output":15,"reasoning":5,"cache":{"write":0,"read":40}},"cost":0.00048}');
INSERT INTO "part" VALUES('prt_2cb657b2c001NkWy7xlJD51Qjj','msg_2cb657b0b0016wTI1Djhkdkccl','ses_d349a87f4ffeIbU5VWPrOtk2n0',1798708755244,1798708755246,'{"type":"step-start"}');
INSERT INTO "part" VALUES('prt_2cb657b330018U0mjIFL2dwiUv','msg_2cb657b0b0016wTI1Djhkdkccl','ses_d349a87f4ffeIbU5VWPrOtk2n0',1798708755251,1798708755272,'{"type":"tool","tool":"read","callID":"call_9","state":{"status":"error","input":{"filePath":"/home/user/work/missing.txt"},"error":"File not found: /home/user/work/missing.txt","time":{"start":1798708755263,"end":1798708755270}}}');
INSERT INTO "part" VALUES('prt_2cb657b4a0016goCF0tx1Cm0bS','msg_2cb657b0b0016wTI1Djhkdkccl','ses_d349a87f4ffeIbU5VWPrOtk2n0',1798708755274,1798708755276,'{"reason":"tool-calls","type":"step-finish","tokens":{"total":120,"input":60,"output":15,"reasoning":5,"cache":{"write":0,"read":40}},"cost":0.00048}');
INSERT INTO "part" VALUES('prt_2cb657b75001TbloKvxkhhE8P2','msg_2cb657b56001QvC5bdQ1HdzHvA','ses_d349a87f4ffeIbU5VWPrOtk2n0',1798708755317,1798708755319,'{"type":"step-start"}');
INSERT INTO "part" VALUES('prt_2cb657b7900173TMUL8pWgxCSg','msg_2cb657b56001QvC5bdQ1HdzHvA','ses_d349a87f4ffeIbU5VWPrOtk2n0',1798708755322,1798708755430,'{"type":"tool","tool":"task","callID":"call_11","state":{"status":"completed","input":{"description":"Delegate","prompt":"Look","subagent_type":"general"},"output":"<task id=\"ses_d349a847bffeghN5Hc4h5fU238\" state=\"completed\">\n<task_result>\ninner words\n</task_result>\n</task>","metadata":{"parentSessionId":"ses_d349a87f4ffeIbU5VWPrOtk2n0","sessionId":"ses_d349a847bffeghN5Hc4h5fU238","model":{"modelID":"main","providerID":"scripted"},"truncated":false},"title":"Delegate","time":{"start":1798708755337,"end":1798708755429}}}');
INSERT INTO "part" VALUES('prt_2cb657b95001mI6vu07Vx1K6AB','msg_2cb657b8f001oiM4oilNeLsTwV','ses_d349a847bffeghN5Hc4h5fU238',1798708755352,1798708755353,'{"type":"text","text":"Look"}');
INSERT INTO "part" VALUES('prt_2cb657bc80016jOSqTTg6hrv5b','msg_2cb657baa00126RZPX6s6AHMc0','ses_d349a847bffeghN5Hc4h5fU238',1798708755400,1798708755402,'{"type":"step-start"}');
INSERT INTO "part" VALUES('prt_2cb657bcb001ODo6ao0QBy2Kas','msg_2cb657baa00126RZPX6s6AHMc0','ses_d349a847bffeghN5Hc4h5fU238',1798708755404,1798708755409,'{"type":"text","text":"inner words","time":{"start":1798708755403,"end":1798708755407}}');
INSERT INTO "part" VALUES('prt_2cb657bd30010u84aebBDbeBhX','msg_2cb657baa00126RZPX6s6AHMc0','ses_d349a847bffeghN5Hc4h5fU238',1798708755411,1798708755413,'{"reason":"stop","type":"step-finish","tokens":{"total":120,"input":60,"output":15,"reasoning":5,"cache":{"write":0,"read":40}},"cost":0.00048}');
INSERT INTO "part" VALUES('prt_2cb657be8001KYihxXGmf0xLHc','msg_2cb657b56001QvC5bdQ1HdzHvA','ses_d349a87f4ffeIbU5VWPrOtk2n0',1798708755433,1798708755434,'{"reason":"tool-calls","type":"step-finish","tokens":{"total":120,"input":60,"output":15,"reasoning":5,"cache":{"write":0,"read":40}},"cost":0.00048}');
INSERT INTO "part" VALUES('prt_2cb657c24001ty7NM0fGC9VY8W','msg_2cb657bf6001P5Fo9bjKom0cke','ses_d349a87f4ffeIbU5VWPrOtk2n0',1798708755493,1798708755495,'{"type":"step-start"}');
INSERT INTO "part" VALUES('prt_2cb657c29001PAn7wsMTnAG8kb','msg_2cb657bf6001P5Fo9bjKom0cke','ses_d349a87f4ffeIbU5VWPrOtk2n0',1798708755497,1798708755502,'{"type":"text","text":"Done.","time":{"start":1798708755497,"end":1798708755501}}');
INSERT INTO "part" VALUES('prt_2cb657c310012co8od9rE4F9aZ','msg_2cb657bf6001P5Fo9bjKom0cke','ses_d349a87f4ffeIbU5VWPrOtk2n0',1798708755505,1798708755506,'{"reason":"stop","type":"step-finish","tokens":{"total":120,"input":60,"output":15,"reasoning":5,"cache":{"write":0,"read":40}},"cost":0.00048}');
INSERT INTO "part" VALUES('prt_2cb658bc5001V5jjv9KY12vnWU','msg_2cb658bc20018Ra3d08AtAck34','ses_d349a7465ffeKSVuiJe1k1xFL9',1798708759498,1798708759502,'{"type":"text","text":"The word is quince."}');
INSERT INTO "part" VALUES('prt_2cb658d93001knUVINo1Fw07Cy','msg_2cb658bea001kEc72pLvsZhCch','ses_d349a7465ffeKSVuiJe1k1xFL9',1798708759955,1798708759958,'{"type":"step-start"}');
INSERT INTO "part" VALUES('prt_2cb658d99001AQ4ouXRVO7QCYj','msg_2cb658bea001kEc72pLvsZhCch','ses_d349a7465ffeKSVuiJe1k1xFL9',1798708759961,1798708759967,'{"type":"text","text":"Quince it is.","time":{"start":1798708759961,"end":1798708759965}}');
INSERT INTO "part" VALUES('prt_2cb658da2001IgFZWE7a9GZcB1','msg_2cb658bea001kEc72pLvsZhCch','ses_d349a7465ffeKSVuiJe1k1xFL9',1798708759970,1798708759972,'{"reason":"stop","type":"step-finish","tokens":{"total":120,"input":60,"output":15,"reasoning":5,"cache":{"write":0,"read":40}},"cost":0.00048}');
INSERT INTO "part" VALUES('prt_2cb658f06001c8sISPaUq0i1VF','msg_2cb658efc001Q0kNvCpvMf6EEA','ses_d349a7465ffeKSVuiJe1k1xFL9',1798708760326,1798708760331,'{"type":"text","text":"The following tool was executed by the user","synthetic":true}');
INSERT INTO "part" VALUES('prt_2cb658f30001tojcQYvUzfkEbI','msg_2cb658f12001l5VvHbh9Iwhqbe','ses_d349a7465ffeKSVuiJe1k1xFL9',1798708760381,1798708760501,'{"type":"tool","tool":"bash","callID":"01MB5PB3SMYDSRKC6FG3X0SH2E","state":{"status":"completed","time":{"start":1798708760368,"end":1798708760487},"input":{"command":"echo by$((1+1))hand"},"title":"","metadata":{"output":"by2hand\n"},"output":"by2hand\n"}}');
INSERT INTO "part" VALUES('prt_2cb659095001MISqt0b8jJxH44','msg_2cb659091001jzlzO6kw2i8mbu','ses_d349a7465ffeKSVuiJe1k1xFL9',1798708760725,1798708760726,'{"type":"compaction","auto":false}');
INSERT INTO "part" VALUES('prt_2cb6590c0001nAeWJnWbR0YR5Y','msg_2cb6590a4001rkqYeAdPjEi6Q9','ses_d349a7465ffeKSVuiJe1k1xFL9',1798708760768,1798708760773,'{"type":"step-start"}');
INSERT INTO "part" VALUES('prt_2cb6590cb001Y5GXU4AmRbjMcX','msg_2cb6590a4001rkqYeAdPjEi6Q9','ses_d349a7465ffeKSVuiJe1k1xFL9',1798708760779,1798708760787,'{"type":"text","text":"Scripted title","time":{"start":1798708760779,"end":1798708760785}}');
INSERT INTO "part" VALUES('prt_2cb6590da001G7tni5VOiFzBqm','msg_2cb6590a4001rkqYeAdPjEi6Q9','ses_d349a7465ffeKSVuiJe1k1xFL9',1798708760794,1798708760801,'{"reason":"stop","type":"step-finish","tokens":{"total":120,"input":60,"output":15,"reasoning":5,"cache":{"write":0,"read":40}},"cost":0.00048}');
INSERT INTO "part" VALUES('prt_2cb6591c3001D4QaWCQfEcrho5','msg_2cb6591c0001mNSvZrtk9fs9t2','ses_d349a7465ffeKSVuiJe1k1xFL9',1798708761031,1798708761033,'{"type":"text","text":"The word is medlar."}');
INSERT INTO "part" VALUES('prt_2cb6591f6001bFmWSwyI6UOqEg','msg_2cb6591d3001Xf9PITL6nHAb7f','ses_d349a7465ffeKSVuiJe1k1xFL9',1798708761079,1798708761081,'{"type":"step-start"}');
INSERT INTO "part" VALUES('prt_2cb6591fd001uMlO2IwHQvLAYQ','msg_2cb6591d3001Xf9PITL6nHAb7f','ses_d349a7465ffeKSVuiJe1k1xFL9',1798708761085,1798708761091,'{"type":"text","text":"Medlar it is.","time":{"start":1798708761085,"end":1798708761090}}');
INSERT INTO "part" VALUES('prt_2cb659206001P5G66lYTsOT3eS','msg_2cb6591d3001Xf9PITL6nHAb7f','ses_d349a7465ffeKSVuiJe1k1xFL9',1798708761094,1798708761096,'{"reason":"stop","type":"step-finish","tokens":{"total":120,"input":60,"output":15,"reasoning":5,"cache":{"write":0,"read":40}},"cost":0.00048}');
INSERT INTO "part" VALUES('prt_2cb65927f001Kt93ug93xkl22R','msg_2cb65927e001xwy8wzq0CozEZD','ses_d349a7465ffeKSVuiJe1k1xFL9',1798708761219,1798708761221,'{"type":"text","text":"A wrong turn."}');
INSERT INTO "part" VALUES('prt_2cb6592bd001FCWZ6dmRaBT36Q','msg_2cb659291001i35uqN4HlAoOgj','ses_d349a7465ffeKSVuiJe1k1xFL9',1798708761278,1798708761280,'{"type":"step-start"}');
INSERT INTO "part" VALUES('prt_2cb6592c5001hI3kVmveAYQK1j','msg_2cb659291001i35uqN4HlAoOgj','ses_d349a7465ffeKSVuiJe1k1xFL9',1798708761285,1798708761293,'{"type":"text","text":"A wrong answer.","time":{"start":1798708761285,"end":1798708761291}}');
INSERT INTO "part" VALUES('prt_2cb6592d0001Zfa3xr6MMjKrZ8','msg_2cb659291001i35uqN4HlAoOgj','ses_d349a7465ffeKSVuiJe1k1xFL9',1798708761296,1798708761298,'{"reason":"stop","type":"step-finish","tokens":{"total":120,"input":60,"output":15,"reasoning":5,"cache":{"write":0,"read":40}},"cost":0.00048}');
CREATE TABLE `session` (
          `id` text PRIMARY KEY,
          `project_id` text NOT NULL,
          `workspace_id` text,
          `parent_id` text,
          `slug` text NOT NULL,
          `directory` text NOT NULL,
          `path` text,
          `title` text NOT NULL,
          `version` text NOT NULL,
          `share_url` text,
          `summary_additions` integer,
          `summary_deletions` integer,
          `summary_files` integer,
          `summary_diffs` text,
          `metadata` text,
          `cost` real DEFAULT 0 NOT NULL,
          `tokens_input` integer DEFAULT 0 NOT NULL,
          `tokens_output` integer DEFAULT 0 NOT NULL,
          `tokens_reasoning` integer DEFAULT 0 NOT NULL,
          `tokens_cache_read` integer DEFAULT 0 NOT NULL,
          `tokens_cache_write` integer DEFAULT 0 NOT NULL,
          `revert` text,
          `permission` text,
          `agent` text,
          `model` text,
          `time_created` integer NOT NULL,
          `time_updated` integer NOT NULL,
          `time_compacting` integer,
          `time_archived` integer,
          CONSTRAINT `fk_session_project_id_project_id_fk` FOREIGN KEY (`project_id`) REFERENCES `project`(`id`) ON DELETE CASCADE
        );
INSERT INTO "session" VALUES('ses_d349a87f4ffeIbU5VWPrOtk2n0','global',NULL,NULL,'silent-island','/home/user/work','home/user/work','Scripted title','1.19.5',NULL,0,0,0,NULL,NULL,0.00288,360,90,30,240,0,NULL,'[{"permission":"question","pattern":"*","action":"deny"},{"permission":"plan_enter","pattern":"*","action":"deny"},{"permission":"plan_exit","pattern":"*","action":"deny"}]','build','{"id":"main","providerID":"scripted","variant":"default"}',1798708754443,1798708755542,NULL,NULL);
INSERT INTO "session" VALUES('ses_d349a847bffeghN5Hc4h5fU238','global',NULL,'ses_d349a87f4ffeIbU5VWPrOtk2n0','swift-rocket','/home/user/work','home/user/work','Delegate (@general subagent)','1.19.5',NULL,0,0,0,NULL,NULL,0.00048,60,15,5,40,0,NULL,'[{"permission":"question","pattern":"*","action":"deny"},{"permission":"plan_enter","pattern":"*","action":"deny"},{"permission":"plan_exit","pattern":"*","action":"deny"},{"permission":"task","pattern":"*","action":"deny"}]','general','{"id":"main","providerID":"scripted","variant":"default"}',1798708755332,1798708755456,NULL,NULL);
INSERT INTO "session" VALUES('ses_d349a7465ffeKSVuiJe1k1xFL9','global',NULL,NULL,'quiet-wolf','/home/user/work','home/user/work','Scripted title','1.19.5',NULL,0,0,0,NULL,NULL,0.00192,240,60,20,160,0,'{"messageID":"msg_2cb65927e001xwy8wzq0CozEZD"}',NULL,'build','{"id":"main","providerID":"scripted"}',1798708759450,1798708761453,NULL,NULL);
CREATE INDEX `message_session_time_created_id_idx` ON `message` (`session_id`,`time_created`,`id`);
CREATE INDEX `part_message_id_id_idx` ON `part` (`message_id`,`id`);
CREATE INDEX `part_session_idx` ON `part` (`session_id`);
CREATE INDEX `session_project_idx` ON `session` (`project_id`);
CREATE INDEX `session_workspace_idx` ON `session` (`workspace_id`);
CREATE INDEX `session_parent_idx` ON `session` (`parent_id`);
COMMIT;
