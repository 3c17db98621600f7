"""Small invented files in agencies' layouts: name, text, options, and the right values for 1 to 3 January 2001."""

from math import nan

CFS = 0.3048**3 * 86.4 / 100  # mm/day from one cfs over 100 km²


def days(row, *columns):
    return "".join(row.format(*cells, d=day) + "\n" for day, cells in enumerate(zip(*columns, strict=True), 1))


def ghcn(element, *cells):
    return f"XX000000001200101{element}" + "".join([*cells, *["-9999   "] * (31 - len(cells))]) + "\n"


LAYOUTS = {
    "CAMELS-US forcing and flow": (
        {
            "00000001_lump.txt": " 40.5\n 100.00\n 100000000\nYear Mnth Day Hr dayl(s) prcp(mm/day) tmax(C) tmin(C)\n"
            + days("2001 01 0{d} 12\t30000.00\t{}\t5.00\t-1.00", (0, 2.5, 1)),
            "00000001_streamflow_qc.txt": days(
                "00000001 2001 01 0{d}   {} {}", (10.0, -999.0, 30.0), ("A", "M", "A:e")
            ),
        },
        {},
        {"precip": [0, 2.5, 1], "flow": [10 * CFS, nan, 30 * CFS], "tmin": [-1] * 3, "latitude": 40.5},
    ),
    "CAMELS-US model output": (
        {
            "a.txt": "YR MNTH DY HR PRCP PET ET MOD_RUN OBS_RUN\n"
            + days("2001 01 0{d} 12 1.0 2.0 0.5 9.0 {}", (1, 2, 3))
        },
        {},
        {"pet": [2, 2, 2], "flow": [1, 2, 3]},
    ),
    "CAMELS-GB": (
        {
            "a.csv": "date,precipitation,pet,temperature,discharge_spec,discharge_vol,peti\n"
            + days("2001-01-0{d},0,0.2,3,{},7,0.3", (1, "NaN", 3))
        },
        {},
        {"precip": [0, 0, 0], "pet": [0.2] * 3, "flow": [1, nan, 3]},
    ),
    "CAMELS-DE with attributes": (
        {
            "hydromet_DE2.csv": "date,discharge_vol_obs,precipitation_mean,precipitation_max\n"
            + days("2001-01-0{d},{},1,9", (1, "", 3)),
            "topographic.csv": "gauge_id,gauge_lat,area\nDE1,48.1,10\nDE2,49.5,86.4\nDE21,50.5,30\n",
        },
        {},
        {"precip": [1, 1, 1], "flow": [1, nan, 3], "latitude": 49.5},
    ),
    "CAMELS-AUS": (
        {
            name: "year,month,day,100001A,200002,300003\n" + days("2001,1,{d},7,{},7", values)
            for name, values in (("streamflow_MLd.csv", (100, -99.99, 50)), ("precipitation_AWAP.csv", (0, 1, 2)))
        }
        | {"topography.csv": "station_id,catchment_area\n100001A,5\n200002,100\n"},
        {"gauge": "200002"},
        {"precip": [0, 1, 2], "flow": [1, nan, 0.5]},
    ),
    "Caravan": (
        {
            "a.csv": "date,potential_evaporation_sum_ERA5_LAND,potential_evaporation_sum_FAO_PENMAN_MONTEITH,"
            "streamflow,total_precipitation_sum\n" + days("2001-01-0{d},14,2,{},0", (1, "", 3))
        },
        {},
        {"pet": [2, 2, 2], "flow": [1, nan, 3]},
    ),
    "MOPEX": (
        {"a.dly": days("2001 1 {d}    1.0000    0.5000{:10.4f}    9.0000   -1.0000", (1, -99, 3))},
        {},
        {"precip": [1, 1, 1], "pet": [0.5] * 3, "flow": [1, nan, 3], "tmax": [9, 9, 9]},
    ),
    "USGS with two sites": (
        {
            "a.rdb": "".join(
                f"# Data for site {site}\nagency_cd\tsite_no\tdatetime\t{ts}_00060_00003\t{ts}_00060_00003_cd\n"
                "5s\t15s\t20d\t14n\t10s\n" + days(f"USGS\t{site}\t2001-01-0{{d}}\t{{}}\tA", values)
                for site, ts, values in (("0101", "01", (5, 5, 5)), ("0102", "1234", (10, "Ice", 30)))
            )
        },
        {"gauge": "0102", "area": 100},
        {"flow": [10 * CFS, nan, 30 * CFS]},
    ),
    "GRDC": (
        {
            "a.txt": "# GRDC-No.: 1\n# Latitude (DD): -5.5\n# Catchment area (km²):  86.4\n# DATA\n"
            "YYYY-MM-DD;hh:mm; Value\n" + days("2001-01-0{d};--:--;  {}", (1, "-999.000", 3))
        },
        {},
        {"flow": [1, nan, 3], "latitude": -5.5},
    ),
    "older GRDC": (
        {
            "a.day": "# GRDC-No.: 1\n# Latitude (dec. °): 5.5\n# Catchment area (km²):  86.4\n"
            "YYYY-MM-DD;hh:mm; Original; Calculated; Flag\n"
            + days("2001-01-0{d};--:--; {}; {}; {}", (1, 2, -999), (-999, 2, 3), (-999, 99, 1))
        },
        {},
        {"flow": [1, nan, 3], "latitude": 5.5},
    ),
    "NRFA": (
        {
            f"1_{kind}.csv": "file,timestamp,2020-05-05T10:00:00\nstation,id,1\nstation,name,Here at There\n"
            f"dataType,id,{kind}\ndataType,parameter,{what}\ndataType,units,{unit}\n"
            "data,first,2001-01-01\ndata,last,2001-01-03\n" + days("2001-01-0{d},{}", values)
            for kind, what, unit, values in (
                ("gdf", "Flow", "m3/s", ("1.000", ",M", "3.000")),
                ("cdr", "Rainfall", "mm", ("0.0,1000", "1.5,1000", "2.0,2000")),
            )
        },
        {"area": 86.4},
        {"flow": [1, nan, 3], "precip": [0, 1.5, 2]},
    ),
    **{
        f"BoM reference station, {header}": (
            {
                "a.csv": '#,"Hydrologic Reference Stations"\n#,"Catchment area:", 50.0,"km^2"\n'
                f'#,"Location:", 140.5,"degrees E", 30.5,"degrees S"\n#\nDate,{header}\n'
                + days("2001-01-0{d},{},{}", (50, 100, 150), codes)
            },
            {},
            {"flow": [1, nan, 3], "latitude": -30.5},
        )
        for header, codes in (("Flow (ML),Bureau QCode", "AGB"), ("Q,QCode", (10, 300, 150)))
    },
    "BoM daily rainfall": (
        {
            "a.csv": "Product code,Bureau of Meteorology station number,Year,Month,Day,Rainfall amount (millimetres),"
            "Period over which rainfall was measured (days),Quality\n"
            + days("IDCJAC0009,000001,2001,01,0{d},{},{},Y", (1.5, "", 20), (1, "", 2))
        },
        {},
        {"precip": [1.5, nan, nan]},
    ),
    "SILO standard": (
        {
            "a.txt": '"17701231" 365 31/12/1770 -99.9 999 -99.9 999 9999.9 999 999.9 999 999.9\n""\n'
            '" * Patched Point data for station: 1 SOMEWHERE   Lat: -27.18 Long: 151.26"\n'
            "Date       Day Date2      T.Max Smx T.Min Smn Rain   Srn  Evap Sev FAO56\n"
            "(yyyymmdd)  () (ddmmyyyy)  (oC)  ()  (oC)  ()   (mm)  ()  (mm)  ()  (mm)\n"
            + days("2001010{d}     {d}  {d}-01-2001  30.0  25  20.0  25   {}  25   8.0  25   5.0", (0.0, 1.5, 2.0))
        },
        {},
        {"precip": [0, 1.5, 2], "pet": [5, 5, 5], "tmax": [30] * 3, "latitude": -27.18},
    ),
    "SILO for APSIM": (
        {
            "a.met": "[weather.met.weather]\nlatitude = -30.5  (DECIMAL DEGREES)\ntav = 18.0 (oC) ! mean\n"
            "year  day radn  maxt   mint  rain  evap\n ()   () (MJ/m^2) (oC)  (oC)  (mm)  (mm)\n"
            + days("2001   {d}   30.0  35.0  17.0   {}  9.0", (0.0, 1.5, 2.0))
        },
        {},
        {"precip": [0, 1.5, 2], "tmin": [17] * 3, "latitude": -30.5},
    ),
    "eWater Source": (
        {
            "a.res.csv": "File version,3\nMissing data value,-1\nEOM\nField,Units,RunName,Name\nEOC\n1\n"
            "1,m³.s^-1,Run,Gauge: A: Downstream Flow\nDate,1>A>Downstream Flow\nEOH\n"
            + days("2001-01-0{d},{}", (1, -1, 3))
        },
        {"area": 86.4},
        {"flow": [1, nan, 3]},
    ),
    "GHCN-Daily": (
        {"a.dly": ghcn("PRCP", "   15  0", "  990 X0", "    0T 0") + ghcn("TMAX", "  -25  0")},
        {"last_date": "2001-01-03"},
        {"precip": [1.5, nan, 0], "tmax": [-2.5, nan, nan]},
    ),
    "GHCN-Daily by station": (
        {
            "a.csv": days(
                "XX000000001,2001010{d},PRCP,{},,{},0,\nXX000000001,2001010{d},TMIN,-5,,,0,", (15, 9, 0), " G "
            )
        },
        {},
        {"precip": [1.5, nan, 0], "tmin": [-0.5] * 3},
    ),
    "NOAA CDO": (
        {
            "a.csv": '"STATION","NAME","DATE","PRCP","PRCP_ATTRIBUTES","TMAX"\n'
            + days('"XX1","A, B","2001-01-0{d}","{}","{}","50"', ("0.10", "9.00", "0.00"), (",,W,2400", ",O,W", "T,,W"))
        },
        {"units": {"PRCP": "in"}},
        {"precip": [2.54, nan, 0], "tmax": [10] * 3},
    ),
    "NCEI station file": (
        {
            "a.csv": '"STATION","DATE","LATITUDE","LONGITUDE","ELEVATION","NAME","PRCP","TMAX"\n'
            + days('"XX1","2001-01-0{d}","40.5","-70.5","4.0","A, B","{:5}","  100"', (15, 0, 3))
        },
        {},
        {"precip": [1.5, 0, 0.3], "tmax": [10] * 3, "latitude": 40.5},
    ),
    "ECA&D": (
        {
            "a.txt": "EUROPEAN CLIMATE ASSESSMENT & DATASET (ECA&D), file created on 01-02-2020\n\n"
            "01-06 STAID: Station identifier\n24-28 TX   : maximum temperature in 0.1 &#176;C\n\n"
            "STAID, SOUID,    DATE,   TX, Q_TX\n"
            + days("    1,100001,2001010{d},{:5},{:5}", (-25, 400, -9999), (0, 1, 9))
        },
        {},
        {"tmax": [-2.5, nan, nan]},
    ),
    "MIDAS": (
        {
            "a.csv": "Conventions,G,BADC-CSV,1\nlocation,G,51.5,-1.5\ndata\n"
            "ob_date,id,version_num,ob_day_cnt,prcp_amt\n"
            + days("2001-01-0{d} 00:00:00,7,1,1,9\n2001-01-0{d} 00:00:00,8,1,{},{}", (1, 1, 3), (0, 1.5, 9))
            + "2001-01-02 00:00:00,8,0,1,99\nend data\n"
        },
        {"gauge": "8"},
        {"precip": [0, 1.5, nan], "latitude": 51.5},
    ),
    "older Environment Canada": (
        {
            "a.csv": '"Station Name","HERE"\n"Latitude","45.50"\n\n"Legend"\n"A","Accumulated"\n\n'
            '"Date/Time","Year","Max Temp (°C)","Max Temp Flag",'
            '"Total Rain (mm)","Total Precip (mm)","Total Precip Flag"\n'
            + days('"2001-01-0{d}","2001","-3.0","","0.0","{}","{}"', (1.5, 0.0, 9.0), ("", "T", "A"))
        },
        {},
        {"precip": [1.5, 0, nan], "tmax": [-3] * 3, "latitude": 45.5},
    ),
    "DWD": (
        {
            "a.txt": "STATIONS_ID;MESS_DATUM;QN_4; RSK; TMK;eor\n"
            + days("   1;2001010{d};  3; {}; -1.5;eor", (0.0, -999, 2.5))
        },
        {},
        {"precip": [0, nan, 2.5], "temp": [-1.5] * 3},
    ),
    "UK-AIR": (
        {
            "a.csv": "Hourly measurement data supplied by UK-air on 13/02/2020\nLatitude,,56.5,,\n"
            "Date,Time,Ozone,Status,Temperature,Status\n"
            + "".join(
                f"2001-01-0{day},{hour:02}:00:00,No data,,{day},{'S' if day == 2 else 'V'} degC\n"
                for day in (1, 2, 3)
                for hour in range(1, 25)
            )
            + "\nEnd\n"
        },
        {"daily": True},
        {"temp": [1, nan, 3], "latitude": 56.5},
    ),
    "SDSM": (
        {"rain.dat": "   0.500\n-999\n   2.000\n", "ncep_p500.dat": "0.1\n0.2\n0.3\n"},
        {"start_date": "2001-01-01", "units": {"rain": "mm"}},
        {"precip": [0.5, nan, 2]},
    ),
}
